"""The recogniser in a build, trained for a few updates on part of the demo."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from corpusmill.cli.freezing import freeze_build
from corpusmill.errors import UserError
from corpusmill.files import read_json
from corpusmill.formats.decisions import FILE
from corpusmill.recogniser import Recogniser
from corpusmill.speech.recogniser import header, train
from corpusmill.speech.recogniser.examples import ExampleShard
from corpusmill.speech.recogniser.recipe import Recipe
from corpusmill.workflow.messages.terminal import Stopped
from tests.corpora.writing import write
from tests.speech.export.exporting import lines_of
from tests.support import ROOT, Project

DEMO = ROOT / "demo/speech"


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(Recipe, "fitted", lambda *_, **__: Recipe(32, 1, 1, 1200, 2, 0.003))


@pytest.fixture
def project(tmp_path):
    shutil.copytree(DEMO / "cori", tmp_path / "pile/cori")
    for number in (1, 2):
        shutil.copy(DEMO / f"john/john-0{number}.opus", tmp_path / "pile/cori")
    (tmp_path / "test").mkdir()
    for file in DEMO.glob("ljspeech/*-0[123].*"):
        shutil.copy(file, tmp_path / "test")
    corpora = {
        "pile": {"path": "pile", "format": "folder", "language": "en"},
        "test": {"path": "test", "format": "folder", "language": "en", "split": "dev"},
    }
    speech = {"corpora": corpora, "transcribe": {"model": "own"}, "filter": {"min_confidence": 0}}
    return Project(tmp_path, {"device": "cpu", "targets": ["words"], "speech": speech})


def learned(project):
    folders = project.results.glob("speech/*/shards/*/train_examples")
    return {one.id: one.text for f in folders for one in ExampleShard(f).examples}


def origins(project, file):
    return [one["origin"] for one in lines_of(project.results / "speech/pile" / file)]


def test_a_poor_recogniser_only_suggests_and_learns_from_people_alone(project):
    project.build("words", "report")
    scores = read_json(project.results / "speech/recogniser/scores.json")
    assert (scores["dev"]["utterances"], scores["dev"]["cer"] > 0.3) == (3, True)
    assert "stays out of the training sets" in project.said
    assert origins(project, "words.jsonl").count("recognised") == 2
    assert "recognised" not in origins(project, "nemo.jsonl")
    assert all(id.startswith("cori") for id in learned(project))
    assert (project.results / "report.html").read_text().count("<audio controls") == 3

    shutil.copy(DEMO / "john/john-03.opus", project.folder / "pile/cori")
    assert {*project.build()} & {"recognise", "train_recogniser", "train_aligner"} == {"recognise"}

    said = (DEMO / "john/john-01.txt").read_text().strip()
    write(
        project.results / FILE, f"corpus\tid\tdecision\tnew_text\npile\tjohn-01\tretype\t{said}\n"
    )
    assert project.build()["train_recogniser"] == 1
    assert [text for id, text in learned(project).items() if "john" in id] == [said]
    assert origins(project, "nemo.jsonl").count("retyped") == 1

    freeze_build(project.results)
    network = (project.results / "speech/recogniser" / header.NETWORK).read_bytes()
    (project.folder / "pile/cori/cori-01.txt").unlink()
    assert "train_recogniser" not in project.build()
    assert (project.results / "speech/recogniser" / header.NETWORK).read_bytes() == network


def test_a_killed_training_goes_on_to_the_same_bytes_and_its_model_serves_elsewhere(
    project, tmp_path, monkeypatch
):
    def killed(share, *_):
        if share > 0.5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train, "CHECKPOINT_EVERY_S", 0)
        patch.setattr(train, "report_progress", killed)
        project.build("recogniser")
    project.build("recogniser")
    assert (
        "Going on from the checkpoint"
        in (project.results / "logs/train_recogniser.log").read_text()
    )
    assert not [*project.results.glob("provenance/checkpoints/*")]
    saved = project.results / "speech/recogniser"
    examples = [*project.results.glob("speech/*/shards/*/train_examples")]
    train.train_recogniser(
        examples, saved, None, 0, tmp_path / "again", tmp_path / "none", "cpu", 2
    )
    assert (tmp_path / "again" / header.NETWORK).read_bytes() == (
        saved / header.NETWORK
    ).read_bytes()

    model = Recogniser.load(saved)
    assert set(model.transcribe(DEMO / "john/john-04.opus")) <= {" ", *model.tokenizer.vocab_dict}
    with pytest.raises(UserError, match="must be mono"):
        model.transcribe(np.zeros((2, 100)))

    replace(model.header, error_rate=0.1).save(shutil.copytree(saved, tmp_path / "good"))
    project.settings["speech"]["transcribe"]["model"] = "good"
    project.settings["speech"]["align"] = {"drop_suspect": False}
    project.build()
    assert origins(project, "nemo.jsonl").count("recognised") == 2
    project.settings["speech"]["corpora"]["pile"]["language"] = "sw"
    with pytest.raises(Stopped, match="cannot recognise `sw`"):
        project.plan()


def test_too_little_speech_is_an_error_that_says_how_much_there_is(project):
    for transcript in sorted(project.folder.glob("pile/*/*.txt"))[3:]:
        transcript.unlink()
    with pytest.raises(Stopped, match=r"has [\d.]+ s of transcribed speech"):
        project.plan()
