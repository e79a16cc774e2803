"""With no setting at all, what a corpus holds out is not trained on."""

import unicodedata

import pytest
from datasets import load_dataset
from lhotse import CutSet, Recording, SupervisionSegment

from corpusmill.cli.align_config import write_align_config
from corpusmill.config.load import load_config, validate_config
from corpusmill.corpora.first_config import write_first_config
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.errors import UserError
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.test_parquet import audio, write_parquet
from tests.corpora.writing import WRITERS, Said, write, write_audio, write_json_lines, write_pair
from tests.support import Project

THREE = {"a": "train", "b": "dev", "c": "test"}


def splits(folder, split=None, **corpora):
    """By text."""
    speech = {"corpora": corpora, "split": split}
    return splits_in(validate_config({"speech": speech}, folder / "my.yaml"))


def splits_in(config):
    planner = CorpusPlanner(config, ScanCache())
    return {u.text: u.split for shard in planner.all_shards for u in shard.load()}


@pytest.mark.parametrize(
    ("name", "path", "split"),
    [
        ("test", "b", "test"),
        ("my-dev", "b", "dev"),
        ("second", "test-clean", "test"),
        ("second", "a listening test", "train"),
    ],
)
def test_a_corpus_is_held_out_by_its_name_or_its_path(tmp_path, name, path, split):
    write_pair(tmp_path / "a", "1", "a")
    write_pair(tmp_path / path, "2", "b")
    assert splits(tmp_path, first={"path": "a"}, **{name: {"path": path}}) == {
        "a": "train",
        "b": split,
    }
    said = {name: {"path": path, "split": "train"}}
    assert splits(tmp_path, first={"path": "a"}, **said)["b"] == "train"


def test_a_lone_corpus_named_test_must_say_what_it_is_unless_a_command_pointed_at_it(tmp_path):
    write_pair(corpus := tmp_path / "test", "1", "a")
    with pytest.raises(UserError, match="Give it `split: train` to learn from it"):
        splits(tmp_path, test={"path": "test"})
    write_first_config(corpus, first := tmp_path / "first.yaml")
    for config in (first, write_align_config(corpus, tmp_path / "aligned", {}, False)):
        assert splits_in(load_config(config)) == {"a": "train"}


@pytest.mark.parametrize("format", ["folder", "librispeech", "table"])
def test_a_corpus_is_divided_by_its_folders(tmp_path, format):
    for number, (text, split) in enumerate(THREE.items()):
        part = tmp_path / "all" / f"{split}-clean"
        if format == "librispeech":
            WRITERS[format](
                part,
                [Said(f"1-1-{number}", "1", text, write_audio(tmp_path / f"1-1-{number}.wav"))],
            )
        else:
            write_pair(part, "1", text)
            write(part / "metadata.csv", f"file_name,text\n1.wav,{text}\n")
    assert splits(tmp_path, all={"path": "all", "format": format}) == THREE


def test_a_speaker_named_dev_is_no_split_but_a_folder_named_test_is(tmp_path):
    for speaker in ("ann", "Dev", "Val", "test"):
        write_pair(tmp_path / "all" / speaker, speaker, speaker)
    found = splits(tmp_path, all={"path": "all"})
    assert found == {"ann": "train", "Dev": "train", "Val": "train", "test": "test"}


def test_manifests_give_their_splits_even_beside_one_of_everything(tmp_path):
    rows = {
        t: {"audio_filepath": str(write_audio(tmp_path / f"{t}.wav")), "text": t} for t in THREE
    }
    write_json_lines(tmp_path / "lists/all.json", rows.values())
    for text, split in THREE.items():
        write_json_lines(tmp_path / f"lists/{split}_manifest.json", [rows[text]])
    assert splits(tmp_path, all={"path": "lists", "format": "nemo"}) == THREE


def test_a_corpus_of_only_held_out_folders_is_not_trained_on_beside_another(tmp_path):
    for text, folder in {"a": "own/ann", "b": "more/dev-clean", "c": "more/test-clean"}.items():
        write_pair(tmp_path / folder, text, text)
    assert splits(tmp_path, own={"path": "own"}, more={"path": "more"}) == THREE
    assert splits(tmp_path, more={"path": "more"}) == {"b": "train", "c": "train"}


def test_cuts_and_kaldi_folders_give_the_splits_that_a_build_wrote_into_them(tmp_path):
    files = {text: write_audio(tmp_path / f"{text}.wav") for text in THREE}
    for name, values in {
        "wav.scp": files,
        "text": {t: t for t in THREE},
        "utt2split": THREE,
    }.items():
        write(tmp_path / "data" / name, "".join(f"{id} {value}\n" for id, value in values.items()))
    assert splits(tmp_path, all={"path": "data", "format": "kaldi"}) == THREE

    cuts = [Recording.from_file(file).to_cut() for file in files.values()]
    for cut, (text, split) in zip(cuts, THREE.items(), strict=True):
        said = {"text": text, "custom": {"split": split}}
        cut.supervisions = [SupervisionSegment(text, text, 0, cut.duration, **said)]
    CutSet.from_cuts(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    assert splits(tmp_path, all={"path": "cuts.jsonl.gz", "format": "lhotse"}) == THREE


@pytest.mark.parametrize("by", ["folders", "column"])
def test_transcripts_whose_speech_is_not_built_give_only_their_train(tmp_path, by):
    for text, split in THREE.items():
        if by == "folders":
            write_pair(tmp_path / f"all/{split}-clean", text, text)
        else:
            write_audio(tmp_path / f"all/{text}.wav")
    if by == "column":
        rows = "".join(f"{text}.wav,{text},{split}\n" for text, split in THREE.items())
        write(tmp_path / "all/metadata.csv", f"file_name,text,split\n{rows}")
    text = {"corpora": {"said": {"path": "all", "format": "transcripts"}}}
    planner = CorpusPlanner(validate_config({"text": text}, tmp_path / "my.yaml"), ScanCache())
    assert [line for shard in planner.text_shards["said"] for line in shard.lines if line] == ["a"]


@pytest.mark.parametrize("path", ["cv", "cv/rw/validated.tsv"])
def test_common_voice_holds_out_its_dev_and_test_speakers(tmp_path, path):
    speakers = {"a": "1", "b": "2", "c": "3", "more of 1": "1", "more of 3": "3", "new": "4"}
    said = [Said(t, who, t, write_audio(tmp_path / f"{t}.wav")) for t, who in speakers.items()]
    language = WRITERS["commonvoice"](tmp_path / "cv", said) / "rw"
    header, *rows = (language / "validated.tsv").read_text().splitlines()
    for row, split in zip(rows, THREE.values(), strict=False):
        write(language / f"{split}.tsv", f"{header}\n{row}\n")
    found = splits(tmp_path, cv={"path": path, "format": "commonvoice"})
    assert found == THREE | {"more of 1": "train", "new": "train"}


@pytest.mark.parametrize(
    "others", [("validated", "invalidated", "other"), ("1_hours", "9_hours")], ids=["cv", "mls"]
)
def test_parquet_files_that_are_none_of_the_three_splits_are_passed_over(tmp_path, others):
    for seed, name in enumerate(("train", "validation", "test", *others)):
        write_parquet(
            tmp_path / f"hub/{name}-00000.parquet", [{"audio": audio(seed), "text": name}]
        )
    found = splits(tmp_path, hub={"path": "hub", "format": "parquet"})
    assert found == {"train": "train", "validation": "dev", "test": "test"}
    alone = {"path": f"hub/{others[1]}-00000.parquet", "format": "parquet"}
    assert splits(tmp_path, hub=alone) == {others[1]: "train"}


def test_a_name_is_one_speaker_however_its_accents_are_stored(tmp_path):
    names = [f"José {number}" for number in range(10)]
    for form in ("NFC", "NFD"):
        for name in names:
            write_pair(tmp_path / form / unicodedata.normalize(form, name), name, f"{form} {name}")
    found = splits(tmp_path, {"test": 0.5}, a={"path": "NFC"}, b={"path": "NFD"})
    assert [found[f"NFC {name}"] for name in names] == [found[f"NFD {name}"] for name in names]
    assert {*found.values()} == {"train", "test"}


@pytest.mark.parametrize("change", ["held out", "removed"])
def test_another_configs_training_files_do_not_stay_in_the_set(tmp_path, change):
    for seed, name in enumerate("ab"):
        write_audio(tmp_path / f"{name}/{name}.wav", seed=seed)
        write(tmp_path / f"{name}/{name}.txt", f"said {name}")
    export = {"formats": ["huggingface"], "word_times": False}
    speech = {
        "corpora": {n: {"path": n} for n in "ab"},
        "export": export,
        "align": {"drop_suspect": False},
    }
    project = Project(tmp_path, {"speech": speech, "tokenizers": {"kinds": []}})
    project.build("datasets")
    project.config = project.config.rename(tmp_path / "v2.yaml")
    speech["corpora"]["b"]["split"] = "test"
    if change == "removed":
        del speech["corpora"]["b"]
    project.build("datasets")
    loaded = load_dataset(str(project.results / "datasets/huggingface"), cache_dir=tmp_path / "hf")
    assert list(loaded["train"]["text"]) == ["said a"]
