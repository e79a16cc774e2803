"""What is known before any job runs: bad models, missing extras, and what makes seeds stale."""

import sys

import numpy as np
import pytest

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.speech.align.pretrained.plan import SEED
from corpusmill.tokenizers import train_subwords
from corpusmill.workflow.planning.cache import ScanCache
from tests.speech.align.pretrained.helpers import RATE, task
from tests.support import Project, run


@pytest.fixture
def project(tmp_path):
    (tmp_path / "corpus").mkdir()
    task(tmp_path / "corpus", "a", np.random.default_rng(0).normal(0, 0.1, RATE), "")
    (tmp_path / "corpus" / "a.txt").write_text("a word")
    train_subwords("sentencepiece", ["a word"], 9, tmp_path / "model")
    for name in ("config.json", "encoder.onnx", "decoder.onnx", "joiner.onnx"):
        (tmp_path / "model" / name).write_text("planning does not open these")
    return Project(tmp_path, {"speech": {"corpora": {"c": {"path": "corpus"}}}})


def seed_specs(project, **align):
    project.settings["speech"]["align"] = align
    project.save()
    plan = make_plan(load_config(project.config), ScanCache())
    return [job.identity for job in plan.jobs if job.stage.rule == SEED.rule]


def test_the_hmm_needs_no_seeds(project):
    assert seed_specs(project, method="hmm") == []


@pytest.mark.parametrize(
    ("method", "file"), [("ctc", "config.json"), ("transducer", "joiner.onnx")]
)
def test_a_models_content_makes_seeds_stale(project, method, file):
    pytest.importorskip("transformers" if method == "ctc" else "onnxruntime")
    before = seed_specs(project, method=method, model="model")
    (project.folder / "model" / "logs").mkdir()
    (project.folder / "model" / "logs" / "train.txt").write_text("not part of the model")
    assert seed_specs(project, method=method, model="model", refine=True, rounds=2) == before

    (project.folder / "model" / file).write_text("trained again")
    assert seed_specs(project, method=method, model="model") != before


@pytest.mark.parametrize(
    ("method", "model", "message"),
    [
        ("ctc", "./absent", "absent is not a Hugging Face model's folder"),
        ("transducer", "absent", "absent is not a folder"),
        ("transducer", "corpus", "has no SentencePiece model"),
        ("given", "model", "model is not a file"),
        ("given", "model/config.json", "as a SentencePiece model"),
        ("given", "model/bpe.model", "Corpus 'c' has no `token_alignment`"),
    ],
)
def test_a_bad_model_stops_the_plan(project, method, model, message):
    with pytest.raises(UserError, match=message):
        seed_specs(project, method=method, model=model)


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with pytest.raises(UserError, match=r"pip install 'corpusmill\[transducer\]'"):
        seed_specs(project, method="transducer", model="model")


def test_the_methods_modules_import_nothing_heavy():
    script = """if True:
        import sys
        from corpusmill.config.methods import METHODS, seeding_method
        print(*(name for name in METHODS if (m := seeding_method(name)) and m.runs_network))
        print(*{"torch", "lhotse", "numba", "transformers"} & sys.modules.keys())
    """
    assert run("python", "-c", script).stdout == "ctc transducer\n\n"
