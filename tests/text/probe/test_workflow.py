import json
import random
import shutil
from itertools import pairwise

import pytest

from corpusmill.config.text.probe import ProbeSettings
from corpusmill.errors import UserError
from corpusmill.probe import Probe
from corpusmill.text.probe.windows import split_windows
from tests.support import Project

SOUNDS = {"cow": "moo", "dog": "bark", "cat": "purr", "hen": "cluck", "pig": "oink"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("probe"), random.Random(0)
    animals = rng.choices(list(SOUNDS), k=600)
    lines = [f"{rng.randrange(30)} {animal} {SOUNDS[animal]} ." for animal in animals]
    (folder / "farm.txt").write_text("\n".join(lines))
    text = {
        "corpora": {"farm": {"path": "farm.txt"}},
        "mlm": {"sampling": "random_restart", "max_seq_len": 24, "rel_pos_max_distance": 2},
        "probe": {"steps": 60, "sentence": "7 cow <MSK>."},
    }
    project = Project(folder, {"device": "cpu", "text": text})
    project.build("probe")
    return project


def test_the_probe_beats_the_baseline_and_fills_the_mask(project):
    result, filled = (
        json.loads((project.results / f"text/probe/{name}.json").read_text())
        for name in ("result", "filled")
    )
    assert result["held_out_loss"] < result["unigram_loss"] - 1
    assert [point["step"] for point in result["curve"]] == list(range(6, 61, 6))
    assert filled["masks"][0][0]["stem"] == "I:moo"


def test_another_sentence_does_not_train_again(project):
    project.settings["text"]["probe"]["sentence"] = "7 dog <MSK>."
    assert project.plan("probe") == {"fill_masks": 1}


def test_no_sentence_is_both_trained_on_and_held_out(project):
    train, held_out = (
        [
            tuple(window.stems[start:end])
            for window in windows
            for start, end in pairwise([*window.sentence_starts, len(window)])
        ]
        for windows in split_windows(project.results / "text/mlm", 10_000, seed=0)
    )
    assert len(train) > 500 and len(held_out) > 10
    assert not set(train) & set(held_out)


@pytest.mark.parametrize("has_analyzer", [True, False])
def test_a_moved_probe_fills_several_masks(project, tmp_path, has_analyzer):
    ignored = None if has_analyzer else shutil.ignore_patterns("analyzer")
    shutil.copytree(project.results / "text/probe", tmp_path / "probe", ignore=ignored)
    probe = Probe(tmp_path / "probe")
    masks = probe.fill("3 Hen [MASK]. 4 <MSK> oink.", count=2)
    assert [(len(mask), mask[0].stem) for mask in masks] == [(2, "I:cluck"), (2, "I:pig")]
    with pytest.raises(UserError, match="Write <MSK>"):
        probe.fill("3 hen cluck.")


def test_a_sentence_without_a_mask_is_refused():
    with pytest.raises(ValueError, match="write <MSK>"):
        ProbeSettings(sentence="7 cow moo.")
