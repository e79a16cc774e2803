"""Which utterance goes to which split, and that only `train` teaches."""

import json
from pathlib import Path

import kaldiio
import pytest
from lhotse import CutSet
from pydantic_core import to_json

from corpusmill.config.load import validate_config
from corpusmill.corpora.speech.parts import Listed
from corpusmill.corpora.speech.splits import FILE, assign_splits, kept_partition
from corpusmill.errors import UserError
from tests.corpora.writing import write
from tests.speech.export.exporting import lines_of, table_of
from tests.workflow.corpus import contents, small_project


def carve(speakers, files=10, remembered=Path("/nowhere"), seed=0, seconds=lambda s: 1.0, **split):
    """Each file has two utterances. Returns them all, the carving and the notes."""
    utterances = [
        Listed(id, f"s{s}", seconds(s), "train", None, f"{s}-{f}", 0.5, "")
        for s in range(speakers)
        for f in range(files)
        for offset in (0, 1)
        for id in [f"{s}-{f}-{offset}"]
    ]
    speech = {"corpora": {"all": {"path": "."}}, "split": split}
    config = validate_config({"speech": speech, "seed": seed}, Path("my.yaml"))
    scans = {"all": utterances}
    partition, [_, *notes] = assign_splits(config, scans, *kept_partition(remembered))
    return utterances, partition, notes


def splits_of(utterances, key=lambda u: u.id):
    return {(key(utterance), utterance.split) for utterance in utterances}


def test_many_speakers_are_carved_whole_in_about_their_shares():
    utterances, carving, notes = carve(1000, 2, dev=0.1, test=0.2)
    speakers = [split for _, split in splits_of(utterances, lambda u: u.speaker)]
    assert (len(speakers), carving.used.by, notes) == (1000, "speaker", [])
    assert 70 < speakers.count("dev") < 130 and 160 < speakers.count("test") < 240


def test_few_speakers_are_carved_by_whole_recordings():
    utterances, carving, _ = carve(2, 50, dev=0.1, test=0.1)
    assert carving.used.by == "recording"
    assert len(splits_of(utterances, lambda u: u.recording)) == 100
    assert len(splits_of(utterances, lambda u: u.speaker)) == 6


@pytest.mark.parametrize("seed", range(10))
def test_no_split_is_empty_by_bad_luck(seed):
    utterances, carving, _ = carve(10, seed=seed, dev=0.1, test=0.1)
    assert carving.used.by == "speaker"
    assert {utterance.split for utterance in utterances} == {"train", "dev", "test"}


@pytest.mark.parametrize("seed", range(5))
def test_more_data_and_the_other_share_move_nothing(tmp_path, seed):
    utterances, partition, _ = carve(100, seed=seed, dev=0.1, test=0.1)
    write(tmp_path / "provenance/splits.json", to_json(partition))
    before, later = splits_of(utterances), {"remembered": tmp_path, "seed": seed, "test": 0.1}
    assert before < splits_of(carve(150, 12, dev=0.1, **later)[0])
    wider = splits_of(carve(150, dev=0.3, **later)[0])
    assert {row for row in before if row[1] == "test"} < wider


@pytest.mark.parametrize("speakers", [2, 6])
def test_a_corpus_that_grows_out_of_being_small_keeps_its_splits(tmp_path, speakers):
    before, carving, _ = carve(speakers, dev=0.1, test=0.1)
    (tmp_path / "provenance").mkdir()
    (tmp_path / "provenance" / FILE).write_bytes(to_json(carving))
    after, _, [warning, *_] = carve(60, remembered=tmp_path, dev=0.1, test=0.1)
    assert splits_of(before) < splits_of(after)
    assert "carved as in the last build" in warning


@pytest.mark.parametrize("seed", range(20))
def test_the_shares_are_of_the_audio_even_if_some_speakers_have_most_of_it(seed):
    lengths = {"seconds": lambda speaker: 20.0 if speaker < 2 else 1.0 + speaker % 3}
    utterances, _, notes = carve(20, seed=seed, dev=0.1, test=0.1, **lengths)
    for split in ("dev", "test"):
        share = sum(u.seconds for u in utterances if u.split == split) / sum(
            u.seconds for u in utterances
        )
        assert 0.08 <= share <= 0.12
    assert not notes


def test_a_share_that_whole_speakers_cannot_meet_is_named():
    _, _, [warning] = carve(6, test=0.1, seconds=lambda speaker: 100.0 if speaker else 1.0)
    assert "test is 0.1, and `test` has 0.2% of the audio" in warning and "by: recording" in warning


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"dev": 0.0001}, "speech.split.dev: no recording"),
        ({"test": 0.0001, "by": "speaker"}, "speech.split.test: no speaker"),
        ({"test": 0.9999}, "speech.split: every recording"),
        ({"dev": 0.5, "test": 0.5}, "speech.split: `dev` and `test` leave nothing"),
    ],
)
def test_an_empty_split_names_its_setting(split, message):
    with pytest.raises(UserError, match=message):
        carve(2, **split)


def test_changing_every_dev_and_test_transcript_changes_nothing_that_learns(tmp_path):
    project = small_project(tmp_path, text=False, rounds=1)
    project.settings["device"] = "cpu"
    project.settings["tokenizers"]["kinds"].append("sentencepiece")
    project.settings["speech"]["split"] = {"dev": 0.2, "test": 0.2}
    project.settings["text"] = {"corpora": {"said": {"format": "transcripts"}}}

    def learned():
        folders = ("tokenizers/", "speech/aligner/", "text/vocab/", "text/analyzer/", "text/mlm/")
        found = {k: v for k, v in contents(project.results).items() if k.startswith(folders)}
        assert all(any(path.startswith(folder) for path in found) for folder in folders)
        return found

    project.build("tokenizers", "words", "mlm", "egs")
    before, talk = learned(), project.results / "speech/talk"
    lines = [*map(json.loads, (talk / "words.jsonl").read_text().splitlines())]
    assert {line["split"] for line in lines} == {"train", "dev", "test"}
    for scp, split in (("egs.scp", "train"), ("valid_egs.scp", "dev")):
        keys = {row.split()[0].rpartition("-")[0] for row in (talk / scp).read_text().splitlines()}
        assert keys == {line["id"] for line in lines if line["split"] == split}

    for split, folder in (("train", talk), ("dev", talk / "dev"), ("test", talk / "test")):
        ids = {line["id"] for line in lines if line["split"] == split}
        assert set(CutSet.from_file(folder / "cuts.jsonl.gz").ids) == ids
        assert {line["id"] for line in lines_of(folder / "nemo.jsonl")} == ids
        assert table_of(folder / "kaldi/text").keys() == table_of(folder / "ali.scp").keys() == ids
    feats, stats = (kaldiio.load_scp(str(talk / name)) for name in ("feats.scp", "cmvn.scp"))
    for speaker in {line["speaker"] for line in lines if line["split"] == "train"}:
        own = [one["id"] for one in lines if (one["speaker"], one["split"]) == (speaker, "train")]
        assert stats[speaker][0, -1] == sum(len(feats[id]) for id in own)

    for line in (line for line in lines if line["split"] != "train"):
        Path(line["audio"]).with_suffix(".txt").write_text("Žuvys šoka žolėje", encoding="utf-8")
    project.build("tokenizers", "words", "mlm", "--forceall")
    assert "Žuvys" in (talk / "words.jsonl").read_text(encoding="utf-8")
    assert learned() == before
