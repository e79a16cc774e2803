"""A kept plan is used again, and only while it equals a new one."""

import os
import time

import pytest

from corpusmill.config.load import validate_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.workflow.planning import plan_cache
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write, write_audio, write_pair


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    """A folder, and a table whose audio lies elsewhere, one file of it missing."""
    monkeypatch.setattr(plan_cache, "DATE_SLACK_S", 0)
    for stem in "abc":
        write_pair(tmp_path / "folder/ann", stem, "some words")
        write_audio(tmp_path / f"far/{stem}.wav")
    rows = "".join(f"../far/{stem}.wav\tsome words\n" for stem in "abcd")
    write(tmp_path / "lists/all.tsv", f"path\ttext\n{rows}")
    time.sleep(0.02)
    return tmp_path


def config_of(folder, **more):
    named = {"one": {"path": "folder"}, "two": {"path": "lists/all.tsv", "format": "table"}}
    settings = {"speech": {"corpora": named}, "max_rejected_share": 0.9, **more}
    return validate_config(settings, folder / "my.yaml")


def current(folder, **more):
    return plan_cache.current_plan(config_of(folder, **more), folder / "state")


def is_kept(plan):
    return not isinstance(plan.records, dict)


def keep(folder):
    """A new folder for the state, or a module's first import, may cost one more plan."""
    assert any(is_kept(current(folder)) for _ in range(4))
    return current(folder)


def retype(path):
    before = path.stat()
    path.write_text(path.read_text().replace("some", "same"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "a transcript of the same size and date": lambda root: retype(root / "folder/ann/a.txt"),
    "a table of the same size and date": lambda root: retype(root / "lists/all.tsv"),
    "a replaced recording": lambda root: write_audio(root / "far/a.wav", seed=1),
    "a missing recording that appears": lambda root: write_audio(root / "far/d.wav"),
    "a new recording": lambda root: write_pair(root / "folder/ann", "d"),
    "a new speaker": lambda root: write_pair(root / "folder/bob", "d"),
    "a removed transcript": lambda root: (root / "folder/ann/a.txt").unlink(),
    "a first correction": lambda root: write(root / "results/corrections/one/a.TextGrid", "?"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed(corpora, change):
    before = keep(corpora)
    assert before == make_plan(config_of(corpora), ScanCache())
    CHANGES[change](corpora)
    assert before != current(corpora) == make_plan(config_of(corpora), ScanCache())


def test_the_plan_is_kept_by_the_run_that_reads_a_changed_file(corpora):
    keep(corpora)
    write_audio(corpora / "far/a.wav", seed=1)
    time.sleep(0.02)
    assert not is_kept(current(corpora))
    assert is_kept(current(corpora))


def test_another_config_gets_its_own_plan(corpora):
    keep(corpora)
    assert not is_kept(current(corpora, seed=7))


def test_no_plan_is_kept_of_files_that_have_just_changed(corpora, monkeypatch):
    monkeypatch.setattr(plan_cache, "DATE_SLACK_S", 600)
    assert not any(is_kept(current(corpora)) for _ in range(4))


def test_damage_never_gives_a_wrong_plan(corpora):
    keep(corpora)
    file = corpora / "state/plan.zip"
    file.write_bytes(file.read_bytes().replace(b"some words", b"same words"))
    with pytest.raises(UserError, match="was damaged"):
        dict(current(corpora).records)
    file.write_bytes(b"")
    assert current(corpora) == make_plan(config_of(corpora), ScanCache())
