import json
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
import soxr

from corpusmill.aligner import Aligner
from corpusmill.errors import UserError
from tests.speech.align.encoder.tiny_encoder import save_encoder
from tests.speech.align.hmm.voices import RATE, Shard, joined, utterances
from tests.speech.export.exporting import lines_of
from tests.support import Project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The corpora `short` and `long` have one recording each."""
    folder = tmp_path_factory.mktemp("in-process")
    Shard(folder / "lessons", utterances(10, seed=0))
    for name, said in [("short", utterances(1, seed=1)[0]), ("long", joined(utterances(12, 2)))]:
        stereo = soxr.resample(said.samples, RATE, 22050)[:, None] * [1, 0.5]
        (folder / name).mkdir()
        soundfile.write(folder / name / "one.flac", stereo, 22050)
        (folder / name / "one.txt").write_text(f"Ann: {said.text} [end]")
    corpora = {name: {"path": name, "split": "test"} for name in ("short", "long")}
    corpora["lessons"] = {"path": "lessons/corpus"}
    align = {"encoder": save_encoder(folder / "model", "whisper"), "rounds": 1}
    project = Project(folder, {"device": "cpu", "speech": {"corpora": corpora, "align": align}})
    project.build("words")
    return project


@pytest.mark.parametrize("name", ["short", "long"])
def test_the_timings_are_the_builds(project, name):
    aligner = Aligner(project.results / "speech/aligner", device="cpu")
    samples, rate = soundfile.read(project.folder / name / "one.flac", dtype="int16")
    found = aligner.align(samples.T, rate, (project.folder / name / "one.txt").read_text())
    lines = lines_of(project.results / f"speech/{name}/words.jsonl")
    assert (len(lines) > 1) == (name == "long") and not found.suspect
    for segment, line in zip(found.segments, lines, strict=True):
        own = json.loads(json.dumps(asdict(segment)))
        for word, written in zip(own.pop("words"), line["words"], strict=True):
            edges = word["start_uncertainty_ms"], word["end_uncertainty_ms"]
            word["uncertainty_ms"] = edges[0] and max(edges)
            assert written == {key: word[key] for key in written}
        assert own == pytest.approx({key: line[key] for key in own})


@pytest.mark.parametrize(
    ("samples", "rate", "text", "message"),
    [
        (np.zeros(RATE), RATE, "kasi", "only digital silence"),
        (np.full(RATE, np.nan), RATE, "kasi", "not numbers"),
        ([], RATE, "kasi", "must be an array of numbers"),
        (np.sin(np.arange(RATE)), 16, "kasi", "is in Hz"),
        (np.sin(np.arange(RATE)), RATE, " ", "must have from 1"),
        (np.sin(np.arange(RATE)), RATE, "kasi " * 100, "its 100 words need at least"),
        (np.sin(np.arange(50)), RATE, "kasi", "shorter than one frame"),
    ],
)
def test_what_a_build_would_reject_is_refused(project, samples, rate, text, message):
    with pytest.raises(UserError, match=message):
        Aligner(project.results / "speech/aligner", device="cpu").align(samples, rate, text)
