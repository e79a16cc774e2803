"""No audio of `dev` or `test` reaches what the aligner and its networks learn."""

import shutil

import pytest
import soundfile

from corpusmill.errors import UserError
from corpusmill.formats.features import FeatureShard
from corpusmill.speech.align.hmm.training.sample import read_sample
from tests.corpora.writing import write
from tests.speech.align.hmm.voices import RATE, joined, utterances
from tests.speech.export.exporting import lines_of
from tests.support import Project
from tests.workflow.corpus import contents


def record(folder, count):
    folder.mkdir(parents=True)
    for number, speech in enumerate(utterances(count, seed=0)):
        soundfile.write(folder / f"u{number}.wav", speech.samples, RATE)
        write(folder / f"u{number}.txt", speech.text)


def sampled(project):
    project.build("--until", "gather_sample")
    corpora = read_sample(project.results / "speech/training/sample")
    return {id for corpus in corpora for id in FeatureShard(corpus.features).entries}


def test_the_sample_lacks_a_copy_of_test_audio(tmp_path):
    record(tmp_path / "a", 3)
    record(tmp_path / "b", 1)
    corpora = {"a": {"path": "a"}, "b": {"path": "b", "split": "test"}}
    project = Project(tmp_path, {"speech": {"corpora": corpora}})
    assert sampled(project) == {"u1", "u2"}

    shutil.copytree(tmp_path / "a", tmp_path / "b", dirs_exist_ok=True)
    with pytest.raises(UserError, match="Every one has audio that is in `dev` or `test` too"):
        sampled(project)


def test_the_sample_lacks_a_segment_that_overlaps_test_and_keeps_one_that_touches_it(tmp_path):
    soundfile.write(tmp_path / "talk.wav", joined(utterances(4, seed=0)).samples, RATE)
    spans = {"a": {"before": "1.1 3.303", "across": "4 6", "after": "6 8"}, "b": {"held": "3.3 5"}}
    for name, own in spans.items():
        write(tmp_path / name / "wav.scp", f"talk {tmp_path}/talk.wav\n")
        write(tmp_path / name / "segments", "".join(f"{id} talk {own[id]}\n" for id in own))
        write(tmp_path / name / "text", "".join(f"{id} kama\n" for id in own))
    corpora = {name: {"path": name, "format": "kaldi"} for name in spans}
    corpora["b"]["split"] = "test"
    assert sampled(Project(tmp_path, {"speech": {"corpora": corpora}})) == {"before", "after"}


def test_quieter_test_audio_of_the_same_speaker_changes_neither_the_hmm_nor_the_network(tmp_path):
    def learned():
        project.build("words")
        return contents(project.results / "speech/aligner")

    record(tmp_path / "audio/amina", 8)
    speech = {"split": {"test": 0.25, "by": "recording"}, "align": {"rounds": 1}}
    speech["corpora"] = {"c": {"path": "audio"}}
    project = Project(tmp_path, {"device": "cpu", "speech": speech})
    before = learned()
    assert any(name.startswith("round1/") for name in before)

    lines = lines_of(project.results / "speech/c/words.jsonl")
    held_out = [line["audio"] for line in lines if line["split"] == "test"]
    assert len(held_out) == 2
    for file in held_out:
        soundfile.write(file, soundfile.read(file)[0] / 10, RATE)
    shutil.rmtree(project.results / "speech")
    assert learned() == before
