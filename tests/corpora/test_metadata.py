"""Every reader keeps the columns that it has no use for."""

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import (
    recording,
    scan,
    supervision,
    write,
    write_audio,
    write_json_lines,
)


def metadata(path, format, **options):
    return [utterance.metadata for utterance in scan(path, format, **options).utterances]


def test_common_voice(tmp_path):
    write_audio(tmp_path / "clips/a.wav")
    header = "client_id\tpath\tsentence\tup_votes\tage\tgender\taccents\t"
    write(tmp_path / "validated.tsv", f'{header}\nann\ta.wav\tHello\t02\t\tfemale\t"Scots"\t\n')
    assert metadata(tmp_path, "commonvoice") == [
        {"up_votes": "02", "gender": "female", "accents": '"Scots"'}
    ]


def test_a_cell_in_another_encoding_costs_no_record(tmp_path):
    write_audio(tmp_path / "a.wav")
    table = write(tmp_path / "t.csv", b"file,text,town,age\na.wav,Hello,Li\xe8ge\n")
    [found] = metadata(table, "table")
    assert found.keys() == {"town"} and found["town"].encode().startswith(b"Li\\")


def test_nemo_keeps_the_types_of_json(tmp_path):
    write_audio(tmp_path / "a.wav")
    plain = {"age": 34, "mos": 4.5, "is_native": False}
    line = {"audio_filepath": "a.wav", "text": "Hi", "duration": 1, "tags": ["é"], "none": None}
    manifest = write_json_lines(tmp_path / "m.jsonl", [line | plain])
    [found] = metadata(manifest, "nemo")
    assert found == plain | {"tags": '["é"]'} and [*map(type, found.values())][1:] == [
        int,
        float,
        bool,
    ]


def test_lhotse(tmp_path):
    said = supervision("a", "a", 0, 1, gender="f", language="Welsh", custom={"age": 9})
    cut = {"start": 0, "duration": 1, "recording": recording("a", write_audio(tmp_path / "a.wav"))}
    cut |= {"supervisions": [said], "custom": {"room": "hall", "embedding": {"shape": [2]}}}
    assert metadata(write_json_lines(tmp_path / "cuts.jsonl", [cut]), "lhotse") == [
        {"room": "hall", "age": 9, "gender": "f", "language": "Welsh"}
    ]


def test_kaldi_and_a_later_change_to_its_tables(tmp_path):
    write_audio(tmp_path / "a.wav")
    files = {"wav.scp": "a a.wav", "text": "a hi", "utt2spk": "a ann", "spk2utt": "ann a"}
    for name, line in (
        files | {"spk2gender": "ann f", "utt2lang": "a cy", "utt2dur": "a 1"}
    ).items():
        write(tmp_path / "data" / name, f"{line}\n")
    cache = ScanCache(tmp_path / "cache")
    assert metadata(tmp_path / "data", "kaldi", cache=cache) == [{"gender": "f", "language": "cy"}]
    cache.save()
    write(tmp_path / "data/spk2gender", "ann other\n")
    [found] = metadata(tmp_path / "data", "kaldi", cache=ScanCache(tmp_path / "cache"))
    assert found["gender"] == "other"


def test_parquet_leaves_out_only_what_may_be_huge(tmp_path):
    audio = {"bytes": write_audio(tmp_path / "a.wav").read_bytes(), "path": "a.wav"}
    row = {"audio": audio, "text": "Hi", "age": 7, "mos": float("nan"), "tags": ["a"]}
    pq.write_table(
        pa.Table.from_pylist([row | {"vector": [0.5], "noisy": audio}]), tmp_path / "t.parquet"
    )
    assert metadata(tmp_path / "t.parquet", "parquet") == [{"age": 7, "tags": '["a"]'}]
