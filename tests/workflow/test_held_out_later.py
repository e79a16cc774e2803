"""Data that is held out or dropped after a build leaves whatever would still train on it."""

import gzip
import shutil

import pytest
import yaml

from corpusmill.cli.freezing import freeze_build
from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision
from corpusmill.workflow.planning.cache import ScanCache
from tests.support import Project
from tests.workflow.corpus import DEMO, add_utterance, contents, small_project

LISTS = ["cuts.jsonl.gz", "kaldi/text", "nemo.jsonl", "egs.scp", "ali.scp"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("later") / "project", text=False)
    project.settings["speech"]["corpora"] = {n: {"path": f"audio/{n}"} for n in ("cori", "john")}
    project.settings["speech"]["export"] = {"formats": ["huggingface", "lhotse"]}
    project.build("words", "egs", "datasets", "tokenizers")
    return project, shutil.copytree(project.folder, project.folder.with_name("copy"))


@pytest.fixture
def project(saved):
    original, copy = saved
    shutil.rmtree(original.folder)
    shutil.copytree(copy, original.folder)
    return Project(original.folder, yaml.safe_load(original.config.read_text()))


def hold_out(project):
    project.settings["speech"]["corpora"]["john"]["split"] = "test"


def left(project, corpus):
    return [name for name in LISTS if (project.results / "speech" / corpus / name).exists()]


def parquet(project):
    files = project.results.glob("datasets/huggingface/data/*")
    return sorted(file.name.rpartition("-")[0] for file in files)


def plan(project):
    project.save()
    return make_plan(load_config(project.config), ScanCache())


def test_lists_that_were_not_asked_for_go_and_a_users_edit_stays(project, capsys):
    mine = project.results / "speech/john/nemo.jsonl"
    mine.write_text(edited := mine.read_text() + "{}\n")
    hold_out(project)
    project.build("datasets")
    assert (left(project, "john"), mine.read_text()) == (["nemo.jsonl"], edited)
    assert left(project, "cori") == LISTS
    assert parquet(project) == ["test-john", "train-cori"]
    assert "speech/john/nemo.jsonl" in capsys.readouterr().err

    mine.unlink()
    project.build("words", "egs")
    assert left(project, "john") == LISTS
    assert not project.plan("words", "egs", "datasets")


def test_a_build_with_nothing_else_to_do_removes_them_and_keeps_the_shards(project):
    shards = {path for path in contents(project.results) if "/shards/" in path}
    hold_out(project)
    project.snakemake("features")
    assert (left(project, "john"), parquet(project)) == ([], ["train-cori"])
    assert not (project.results / "datasets/lhotse").exists()
    assert shards <= contents(project.results).keys()


def test_a_drop_in_review_does_the_same(project):
    add_decision(project.results, Decision("john", "john-01", "drop"))
    project.build("words")
    assert (left(project, "john"), parquet(project)) == (LISTS[:3], ["train-cori"])
    cuts = gzip.decompress((project.results / "speech/john/cuts.jsonl.gz").read_bytes())
    assert b"john-01" not in cuts and b"john-02" in cuts


def test_added_data_removes_nothing(project):
    add_utterance(project.folder, DEMO / "speech/john/john-05.opus")
    project.build("features")
    assert (left(project, "john"), parquet(project)) == (LISTS, ["train-cori", "train-john"])


def test_holding_out_what_frozen_models_learned_from_stops_the_build(project):
    freeze_build(project.results)
    hold_out(project)
    with pytest.raises(UserError, match=r"frozen aligner, tokenizers .* 4 utterances .*john-01"):
        plan(project)
    shutil.rmtree(project.results / "frozen/aligner")
    with pytest.raises(UserError, match="frozen tokenizers learned"):
        plan(project)
    (project.results / "frozen/trained_on.json").unlink()
    assert "Frozen: speakers, tokenizers." in "".join(plan(project).notes)


def test_what_was_held_out_before_the_freeze_or_added_after_it_stops_nothing(project):
    hold_out(project)
    project.build("words", "tokenizers")
    freeze_build(project.results)
    add_utterance(project.folder, DEMO / "speech/john/john-05.opus")
    assert "Frozen: aligner" in "".join(plan(project).notes)
