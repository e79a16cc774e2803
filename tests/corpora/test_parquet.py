"""Parquet as a corpus, and the splits that corpora come with."""

import io
import subprocess

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

from corpusmill.config.load import load_config
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.first_config import write_first_config
from corpusmill.errors import ChangedInputError, UserError
from corpusmill.formats.audio.decoding import load_clip
from tests.corpora.writing import (
    RATE,
    WRITERS,
    Said,
    noise,
    reasons,
    scan,
    texts,
    write,
    write_audio,
    write_pair,
)
from tests.speech.datasets.reading import cuts_of
from tests.support import Project


def audio(seed, name=None):
    soundfile.write(file := io.BytesIO(), noise(0.5, seed=seed), RATE, format="FLAC")
    return {"bytes": file.getvalue(), "path": name}


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=2)
    return path


def test_every_row_is_read_with_its_own_audio_or_rejected(tmp_path):
    write_audio(tmp_path / "beside.wav")
    cells = [
        audio(0, "a.flac"),
        audio(1),
        None,
        {"bytes": b"junk"},
        audio(4),
        {"path": "beside.wav"},
    ]
    rows = [
        {"file": "/gone.flac", "audio": cell, "sentence": f"row {n}", "speaker_id": 7, "start": 90}
        for n, cell in enumerate(cells)
    ]
    rows[-1]["start"] = 0
    path = write_parquet(tmp_path / "x.parquet", rows)
    found = scan(path, detect_format(tmp_path))
    assert texts(found) == {"a": "row 0", "x-2": "row 1", "x-5": "row 4", "beside": "row 5"}
    assert [reason for _, reason in reasons(found)] == ["missing_audio", "corrupt_audio"]
    assert {utterance.speaker for utterance in found.utterances} == {"7"}
    clip = found.utterances[2].clip
    np.testing.assert_array_equal(load_clip(clip, RATE).samples, noise(0.5, seed=4)[:, 0])

    write_parquet(path, rows[::-1])
    with pytest.raises(ChangedInputError, match=r"x\.parquet"):
        load_clip(clip, RATE)


def test_a_file_that_is_no_speech_dataset_says_why(tmp_path):
    with pytest.raises(UserError, match=r"no column for the text. It has: audio, said"):
        scan(
            path := write_parquet(tmp_path / "x.parquet", [{"audio": audio(0), "said": "a"}]),
            "parquet",
        )
    assert texts(scan(path, "parquet", columns={"text": "said"})) == {"x-1": "a"}
    with pytest.raises(UserError, match="cannot be read as Parquet"):
        scan(write(path, "version https://git-lfs.github.com/spec/v1"), "parquet")


def test_a_dataset_keeps_its_splits_through_a_build_and_back(tmp_path):
    for seed, split in enumerate(("train", "validation", "test")):
        rows = [{"id": 1, "audio": audio(seed), "text": split}]
        write_parquet(tmp_path / f"hub/data/{split}-00000-of-00001.parquet", rows)
    export = {"formats": ["lhotse", "huggingface"], "word_times": False}
    speech = {"corpora": {"test": {"path": "hub", "format": "parquet"}}, "export": export}
    speech["align"] = {"drop_suspect": False}  # The audio is noise.
    project = Project(tmp_path, {"speech": speech, "tokenizers": {"kinds": []}})
    project.build("datasets")
    [cut] = cuts_of(project, "cuts_dev").values()
    printed = subprocess.run(cut.recording.sources[0].source, shell=True, capture_output=True)
    np.testing.assert_array_equal(
        soundfile.read(io.BytesIO(printed.stdout))[0], noise(0.5, seed=1)[:, 0]
    )

    again = scan(project.results / "datasets/huggingface", "parquet").utterances
    assert {u.split: u.text for u in again} == {
        "train": "train",
        "dev": "validation",
        "test": "test",
    }


def initialised(corpus):
    write_first_config(corpus, config := corpus.parent / "config.yaml")
    corpora = load_config(config).speech.corpora.values()
    return [(str(c.path.relative_to(corpus)), c.format, c.split) for c in corpora]


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        (
            "librispeech",
            ["LibriSpeech/train-clean-100", "LibriSpeech/dev-other", "LibriSpeech/test-clean"],
        ),
        ("table", ["data/train", "data/validation", "data/test"]),
        ("kaldi", ["train_sp", "dev", "eval2000"]),
    ],
)
def test_init_gives_each_folder_of_a_split_its_own_corpus(tmp_path, format, parts):
    for number, part in enumerate(parts):
        said = [Said(f"1-1-{number}", "1", "words", write_audio(tmp_path / f"1-1-{number}.wav"))]
        WRITERS[format](tmp_path / "corpus" / part, said)
    splits = zip(parts, ("train", "dev", "test"), strict=True)
    assert initialised(tmp_path / "corpus") == [(part, format, split) for part, split in splits]


def test_init_takes_common_voices_splits_and_not_validated_tsv(tmp_path):
    said = [Said("a", "1", "words", write_audio(tmp_path / "a.wav"))]
    language = WRITERS["commonvoice"](tmp_path / "cv", said) / "rw"
    for name in ("dev", "test", "invalidated", "other"):
        write(language / f"{name}.tsv", (language / "train.tsv").read_bytes())
    expected = [(f"rw/{split}.tsv", "commonvoice", split) for split in ("train", "dev", "test")]
    assert initialised(tmp_path / "cv") == expected


@pytest.mark.parametrize(
    "speakers", [("train", "dev", "ann"), ("train", "dev", "."), ("dev", "test")]
)
def test_init_keeps_a_folder_whole_unless_all_of_it_is_splits(tmp_path, speakers):
    for speaker in speakers:
        write_pair(tmp_path / "corpus" / speaker, "a")
    assert initialised(tmp_path / "corpus") == [(".", "folder", None)]


def test_a_named_column_gives_the_split_and_the_files_name_does_where_it_is_empty(tmp_path):
    sets = ["train", "validation", None]
    rows = [{"audio": audio(n), "text": "words", "set": name} for n, name in enumerate(sets)]
    write_parquet(tmp_path / "test-0.parquet", rows)
    found = scan(tmp_path, "parquet", columns={"split": "set"})
    assert [utterance.split for utterance in found.utterances] == ["train", "dev", "test"]


@pytest.mark.parametrize("scale", [1.0, 32768])
def test_audio_may_be_saved_as_its_samples(tmp_path, scale):
    samples = noise(0.5)[:, 0]
    array = (samples * scale).astype(type(scale)).tolist()
    cell = {"array": array, "path": "gone/0.mp3", "sampling_rate": RATE}
    path = write_parquet(tmp_path / "a.parquet", [{"audio": cell, "text": "one"}])
    (found,) = scan(path, "parquet").utterances
    np.testing.assert_array_equal(load_clip(found.clip, RATE).samples, samples)


@pytest.mark.parametrize("layout", [lambda frames: frames, lambda frames: frames.T])
def test_saved_samples_may_be_stereo_and_an_empty_row_costs_only_itself(tmp_path, layout):
    frames = np.hstack([noise(0.5), noise(0.5, seed=1)])
    arrays = layout(frames).tolist(), None, []
    rows = [{"audio": {"array": one, "sampling_rate": RATE}, "text": "one"} for one in arrays]
    found = scan(write_parquet(tmp_path / "a.parquet", rows), "parquet")
    [kept] = found.utterances
    np.testing.assert_allclose(load_clip(kept.clip, RATE).samples, frames.mean(axis=1), atol=1e-6)
    assert len(found.rejections) == 2
