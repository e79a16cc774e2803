import copy
import json
import re
from pathlib import Path

import pytest
from torch.utils.data import DataLoader

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from corpusmill.mlm import MlmDataset, collate
from corpusmill.workflow.planning.cache import ScanCache
from tests.support import ROOT, Project
from tests.text.mlm.support import stem_names

TREEBANK = "1\tevler\tev\tNOUN\t_\tNumber=Plur\t0\troot\t_\t_\n\n"
SETTINGS = {
    "text": {
        "corpora": {"my text": {"path": "parsed.txt", "format": "parsed"}},
        "shard_mb": 0.002,
        "parsed": {"write": True},
        "mlm": {"max_seq_len": 32},
    }
}
LINES = [f"1/0.5/7:{7 + n}; 0.9/2/8:{7 + n % 5},5:6" if n % 10 < 9 else "" for n in range(200)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("text") / "a folder", copy.deepcopy(SETTINGS))
    project.save()
    lines = [*LINES[:151], "not parsed", *LINES[151:]]
    (project.folder / "parsed.txt").write_text("\n".join(lines) + "\n")
    project.jobs = project.build("mlm")
    return project


def stale_rules(project, **sections):
    """The rules with a job whose identity changes, if these sections of `text` do."""
    before, after = (
        make_plan(load_config(project.config, overrides=o), ScanCache()).jobs
        for o in ({}, {"text": sections})
    )
    identities = {job.name: job.identity for job in before}
    changed = (job.stage for job in after if job.identity != identities.get(job.name))
    return {stage.rule for stage in changed if stage.target in ("vocab", "mlm")}


def test_one_file_is_milled_in_shards_and_nothing_is_lost(project):
    assert project.jobs["read_parsed"] == project.jobs["pack_items"] > 1
    text = project.results / "text"
    data = MlmDataset(text / "mlm", seed=0)
    expected = [
        stem
        for n, line in enumerate(LINES)
        for stem in ([f"?:{7 + n}", f"?:{7 + n % 5}"] if line else ["<SEP>"])
    ]
    assert [stem for item in stem_names(data) for stem in item[1:]] == expected
    batches = DataLoader(data, batch_size=20, collate_fn=collate)
    assert sum(len(batch.stems) for batch in batches) == len(expected) + len(data)
    (rejection,) = read_rejections(text / "my text" / "rejected.tsv")
    assert rejection.source == f"{project.folder / 'parsed.txt'}:152"
    assert (text / "my text" / "parsed.txt").read_text().splitlines() == LINES
    totals = json.loads((text / "vocab" / "summary.json").read_text())["corpora"]
    assert totals == {
        "my text": {"documents": 20, "sentences": 180, "words": 360, "positions": 360}
    }


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, set()),
        ({"vocab": {"min_counts": {"other": 2}}}, {"build_vocabularies"}),
        ({"mlm": {"max_seq_len": 16}}, {"pack_items", "mask_items"}),
        ({"mlm": {"masking": {"rate": 0.2}}}, {"mask_items"}),
        ({"mlm": {"epochs": 3, "rel_pos_max_distance": 5}}, {"mask_items"}),
        ({"parsed": {"tfidf": True}}, {"export_parsed"}),
    ],
)
def test_a_setting_makes_only_its_own_stage_stale(project, change, rules):
    assert stale_rules(project, **change) == rules


def test_new_text_is_milled_against_a_frozen_vocabulary(invented, tmp_path):
    (tmp_path / "new.conllu").write_text(TREEBANK)
    (tmp_path / "old.txt").write_text("1/1/7:7; 1/1/7:8; 1/1/7:9; 1/1/7:10; 1/1/7:11\n")
    corpora = {
        "new": {"path": "new.conllu", "format": "conllu"},
        "old": {"path": "old.txt", "format": "parsed"},
    }
    text = {"corpora": corpora, "vocab": {"dir": str(invented / "vocab")}}
    project = Project(tmp_path, {"text": text})
    project.build("mlm")
    data, frozen = MlmDataset(project.results / "text" / "mlm"), MlmDataset(invented).vocabularies
    assert data.vocabularies.state_dict() == frozen.state_dict()
    assert data[0].morphemes(frozen)[1] == ("<UNK>", "<UNK>", ["<UNK>"])
    assert data[1].stems.tolist() == [3, 7, 8, 9, 10, 11, 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpora": {"b": {"path": "b.conllu", "format": "conllu"}}}, "To mix them"),
        ({"vocab": {"dir": "nowhere"}}, "not a folder of vocabularies"),
        ({"vocab": {"dir": "results/text/vocab"}}, "where this build writes"),
        ({"vocab": {"affix_sets": {"dictionary": "sets.csv"}}}, "so set text.vocab.dir"),
    ],
)
def test_unusable_vocabulary_settings_stop_the_plan(project, monkeypatch, change, message):
    monkeypatch.chdir(project.folder)
    (project.folder / "b.conllu").write_text(TREEBANK)
    with pytest.raises(UserError, match=message):
        stale_rules(project, **change)


def test_every_listed_difference_names_a_test():
    listed = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "mlm.md").read_text(encoding="utf-8"))
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("*.py"))
    assert listed and [name for name in listed if f"def {name}(" not in tests] == []
