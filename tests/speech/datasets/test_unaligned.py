"""Training sets that need no aligner: what is left out, what splits share, and rebuilds."""

import csv
import shutil

import pytest
import soundfile

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write, write_audio
from tests.speech.datasets.reading import (
    cuts_of,
    left_out_of,
    load_huggingface,
    metadata_of,
    summary_of,
)
from tests.support import Project
from tests.workflow.corpus import contents

FORMATS = ["lhotse", "huggingface", "ljspeech"]
RECORDS = {
    "a/ann/1": (1.0, "One | two."),
    "a/ann/2": (1.1, "The same words."),
    "a/ann/3": (0.2, "Brief."),
    "a/bob/4": (3.0, "Lengthy."),
    "a/bob/5": (1.2, "[noise]"),
    "a/bob/6": (1.3, ""),
    "a/bob/7": (1.45, '"Seven, he said'),
    "a/bob/copy": (1.4, "Eight again"),
    "b/ann/1": (1.5, "the same WORDS"),
    "b/cy/8": (1.4, "Eight"),
    "b/cy/9": (0.3, "Nine"),
}


def make_project(folder, **speech):
    for name, (seconds, text) in RECORDS.items():
        write_audio(folder / f"{name}.wav", seconds)
        write(folder / f"{name}.txt", text)
    settings = {
        "corpora": {"a": {"path": "a"}, "b": {"path": "b", "split": "test"}},
        "shard_size": 1,
        "align": {"drop_suspect": False},  # The audio is no speech.
        "filter": {"min_duration_s": 0.5, "max_duration_s": 2},
        "export": {"formats": FORMATS, "word_times": False, "sample_rate": 8000},
    }
    return Project(folder, {"tokenizers": {"kinds": []}, "speech": settings | speech})


def plan_of(project):
    project.save()
    return make_plan(load_config(project.config), ScanCache())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("unaligned"))
    assert "align" not in project.build("datasets")
    return project


def test_every_record_is_in_each_format_or_left_out_with_a_reason(project):
    kept = {"train": {"a+1", "2", "7"}, "test": {"b+1", "8", "9"}}
    loaded = load_huggingface(project)
    for split, ids in kept.items():
        assert cuts_of(project, f"cuts_{split}").keys() == set(loaded[split]["id"]) == ids
        assert {row[0] for row in metadata_of(project, f"metadata_{split}")} == ids
    assert ["a+1", "One two.", "One two."] in metadata_of(project)
    assert metadata_of(project, "origins") == [[row[0], "given"] for row in metadata_of(project)]
    wav = soundfile.info(project.results / "datasets/ljspeech/wavs/b+1.wav")
    assert (wav.samplerate, wav.frames, wav.channels, wav.subtype) == (8000, 12000, 1, "PCM_16")
    assert [(r["corpus"], r["id"], r["split"], r["reason"]) for r in left_out_of(project)] == [
        ("a", "6", "", "empty_transcript"),
        ("a", "3", "train", "too_short"),
        ("a", "4", "train", "too_long"),
        ("a", "5", "train", "no_text"),
        ("a", "copy", "train", "held_out_audio"),
    ]
    reasons = dict.fromkeys(
        ("too_short", "empty_transcript", "too_long", "no_text", "held_out_audio"), 1
    )
    assert summary_of(project)["left_out"] == reasons


def test_a_csv_reader_and_a_split_at_bars_get_the_same_train_from_ljspeech(project):
    with (project.results / "datasets/ljspeech/metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="|"))
    assert rows == metadata_of(project) == metadata_of(project, "metadata_train")
    assert ["7", "“Seven, he said", "“Seven, he said"] in rows


def test_an_edited_clip_does_not_come_back_after_its_folder_is_deleted(project):
    wav = project.results / "datasets/ljspeech/wavs/2.wav"
    built = wav.read_bytes()
    with wav.open("r+b") as file:
        file.write(built[:100] + bytes(1000))
    shutil.rmtree(wav.parent)
    project.build("datasets")
    assert wav.read_bytes() == built


def test_only_the_spans_of_a_recording_that_are_held_out_leave_train(tmp_path):
    write_audio(tmp_path / "talk.wav", 9)
    for name, spans in {"a": [(0, 2), (2, 4), (3.5, 5), (7, 9)], "b": [(4, 7)]}.items():
        write(tmp_path / name / "wav.scp", f"talk {tmp_path}/talk.wav\n")
        write(tmp_path / name / "segments", "".join(f"u{a} talk {a} {b}\n" for a, b in spans))
        write(tmp_path / name / "text", "".join(f"u{a} Words {a}\n" for a, _ in spans))
    speech = {
        "corpora": {
            "a": {"path": "a", "format": "kaldi"},
            "b": {"path": "b", "format": "kaldi", "split": "dev"},
        },
        "align": {"drop_suspect": False},
        "export": {"formats": ["lhotse"]},
    }
    project = Project(tmp_path, {"speech": speech, "tokenizers": {"kinds": []}})
    project.build("datasets")
    assert cuts_of(project).keys() == {"u0", "u2", "u7"}


def test_load_dataset_does_not_answer_from_the_cache_of_an_earlier_build(tmp_path):
    project = make_project(tmp_path)
    for case, text in (("upper", "THE SAME WORDS."), ("lower", "the same words.")):
        project.settings["speech"]["normalize"] = {"case": case}
        project.build("datasets")
        assert text in load_huggingface(project)["train"]["text"]


def test_what_splits_share_is_counted_and_said(project):
    [overlap] = summary_of(project)["overlaps"]
    assert overlap == {
        "splits": ["train", "test"],
        **{"speakers": 1, "audio": 0, "sentences": 1},
        "such_as": {"speakers": ["ann"], "audio": [], "sentences": ["the same WORDS"]},
    }
    said = (project.results / "logs/summarise_datasets.log").read_text()
    assert "`train` and `test` share 1 speaker ('ann'); 1 sentence" in said


def test_a_corpus_that_shrinks_rebuilds_no_other_shard_and_leaves_nothing_stale(project):
    for file in project.folder.glob("a/bob/7.*"):
        file.unlink()
    assert not project.build("datasets").keys() & {"write_parquet", "write_wavs", "write_cuts"}
    updated = contents(project.results)
    assert not any(path.endswith("/7.wav") for path in updated)
    shutil.rmtree(project.results)
    project.build("datasets")
    assert updated == contents(project.results)


def test_a_filter_that_empties_a_split_names_its_setting(tmp_path):
    project = make_project(
        tmp_path, filter={"min_duration_s": 2, "splits": ["test"]}, shard_size=1000
    )
    with pytest.raises(UserError, match=r"`test`.\n.*speech.filter.min_duration_s loses 3 as"):
        project.build("datasets")
    assert not list(project.results.glob("datasets/lhotse/*"))


@pytest.mark.parametrize(
    ("speech", "why"),
    [
        ({"export": {"formats": ["lhotse", "ljspeech"]}}, None),
        ({"export": {"formats": ["huggingface"]}}, "word times"),
        ({"export": {"formats": ["lhotse"], "word_times": True}}, "word times"),
        ({"filter": {"min_score": 0.5}}, "speech.filter.min_score"),
        ({"align": {}}, "speech.align.drop_suspect"),
        ({"segments": {"max_s": 2}}, "recordings longer than speech.segments.max_s"),
    ],
)
def test_the_plan_says_why_the_aligner_runs(tmp_path, speech, why):
    notes = [note for note in plan_of(make_project(tmp_path, **speech)).notes if "aligns" in note]
    assert notes[:1] == ([f"`datasets` aligns corpus a, for {why}"] if why else [])


def test_a_test_set_alone_can_be_exported_and_cannot_train_the_aligner(tmp_path):
    project = make_project(tmp_path, corpora={"b": {"path": "b", "split": "test"}}, align={})
    project.build("datasets")
    assert list(summary_of(project)["splits"]) == ["test"]
    with pytest.raises(UserError, match="no speech corpus has that `split`"):
        project.build("words")


def test_audio_with_no_transcripts_gives_windows_and_reaches_no_other_stage(tmp_path):
    write_audio(tmp_path / "noise/hum.wav", 2.503)
    write_audio(tmp_path / "noise/more/click.wav", 0.1)
    write(tmp_path / "noise/broken.wav", "no sound")
    corpora = {"noise": {"path": "noise", "format": "audio", "window_s": 1}}
    project = Project(tmp_path, {"speech": {"corpora": corpora, "export": {"formats": ["lhotse"]}}})
    assert not project.build().keys() & {"align", "cut_egs", "sample_text"}
    cuts = cuts_of(project, "noise_cuts")
    durations = {
        "hum+0000000-0000840": 0.84,
        "hum+0000840-0001670": 0.83,
        "hum+0001670-0002503": 0.833,
        "click": 0.1,
    }
    assert {id: cut.duration for id, cut in cuts.items()} == durations
    assert [len(cut.load_features()) for cut in cuts.values() if not cut.supervisions] == [
        10,
        84,
        83,
        83,
    ]
    assert "broken" in (project.results / "speech/noise/rejected.tsv").read_text()


@pytest.mark.parametrize(
    ("speech", "message"),
    [
        ({"normalize": {"replace": [["(", ""]]}}, r"speech.normalize.replace: '\(' is not a reg"),
        ({"normalize": {"replace": [["a", r"\2"]]}}, "speech.normalize.replace: .* cannot replace"),
        ({"filter": {"min_duration_s": 3, "max_duration_s": 2}}, "speech.filter: `min_duration_s`"),
        ({"speeds": [0]}, "speech.speeds"),
        (
            {"corpora": {"b": {"path": "b", "split": "train"}}, "split": {"dev": 0.2}},
            "speech.split has",
        ),
    ],
)
def test_a_bad_setting_is_named_before_any_job(tmp_path, speech, message):
    with pytest.raises(UserError, match=message):
        plan_of(make_project(tmp_path, **speech))
