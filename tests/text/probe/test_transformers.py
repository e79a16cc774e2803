"""Pretraining, saving, loading and querying through transformers."""

import random
import shutil

import pytest
import torch
from transformers import AutoModelForMaskedLM, Trainer, TrainingArguments

from corpusmill.config.text.section import TextSettings
from corpusmill.errors import UserError
from corpusmill.files import read_json
from corpusmill.mlm import MlmDataset, collate
from corpusmill.probe import TwoTierModel
from tests.support import Project
from tests.text.probe.support import schema_of

SOUNDS = {"cow": "moo", "dog": "bark", "cat": "purr", "hen": "cluck", "pig": "oink"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("farm"), random.Random(0)
    animals = draw.choices(list(SOUNDS), k=600)
    lines = [f"{draw.randrange(30)} {animal} {SOUNDS[animal]} ." for animal in animals]
    (folder / "farm.txt").write_text("\n".join(lines))
    text = {
        "corpora": {"farm": {"path": "farm.txt"}},
        "mlm": {"max_seq_len": 24, "held_out": 0.2, "masking": {"rate": 0.3}},
        "probe": {"steps": 40, "subwords": True},
    }
    project = Project(folder, {"device": "cpu", "text": text})
    project.build("mlm")
    return project


def test_a_trained_model_is_saved_whole_and_reads_raw_text(project, tmp_path):
    torch.manual_seed(0)
    shutil.copytree(project.results / "text", tmp_path / "text")
    model = TwoTierModel.from_build(tmp_path / "text", hidden_size=48, num_attention_heads=6)
    options = {"max_steps": 200, "learning_rate": 5e-3, "per_device_train_batch_size": 16}
    arguments = TrainingArguments(tmp_path / "run", use_cpu=True, **options)
    Trainer(model, arguments, collate, train_dataset=MlmDataset(tmp_path / "text/mlm")).train()
    shutil.rmtree(tmp_path / "text")

    loaded = AutoModelForMaskedLM.from_pretrained(tmp_path / "run/checkpoint-200")
    assert loaded.fill("7 Cow <MSK>.", count=1)[0][0].stem == "I:moo"
    texts = ["3 hen cluck.", "", "12 pig oink, and 3 unheard-of beasts."]
    assert torch.equal(loaded.embed(texts), model.eval().embed(texts))
    assert loaded.embed(texts).shape == (3, 48)
    assert torch.allclose(loaded.embed(texts[0])[0], loaded.embed(texts)[0], atol=1e-5)

    loaded.save_pretrained(tmp_path / "run/checkpoint-200")
    again = TwoTierModel.from_pretrained(tmp_path / "run/checkpoint-200")
    assert again.fill("7 dog [MASK].") == model.fill("7 dog [MASK].")


def test_kinyaberts_size_has_its_layers():
    with torch.device("meta"):
        model = TwoTierModel(schema_of(), "kinyabert")
    assert (len(model.words.layers), len(model.sentences.layers)) == (4, 12)
    assert 85e6 < model.num_parameters() < 88e6  # BERT-base's encoder has 85 million.


@pytest.mark.parametrize(
    ("sizes", "problem"),
    [
        ({"size": "huge"}, "no size"),
        ({"layers": 2}, "not one of"),
        ({"hidden_size": 9}, "multiple"),
    ],
)
def test_a_wrong_size_is_named(sizes, problem):
    with pytest.raises(UserError, match=problem):
        TwoTierModel(schema_of(), **sizes)


def test_a_model_without_vocabularies_says_why_it_cannot_read():
    with pytest.raises(UserError, match="from_build"):
        TwoTierModel(schema_of()).embed("A cow.")


def test_both_models_of_the_comparison_learn_which_word_goes_where(project):
    project.build("--until", "compare_with_subwords")
    result = read_json(project.results / "text/probe/comparison.json")
    ours, theirs = result["two_tier"], result["subwords"]
    assert min(ours["accuracy"], theirs["accuracy"]) > 0.9
    assert theirs["parameters"] == pytest.approx(ours["parameters"], rel=0.05)


def test_the_comparison_needs_held_out_text():
    with pytest.raises(ValueError, match="held_out"):
        TextSettings(probe={"subwords": True})
