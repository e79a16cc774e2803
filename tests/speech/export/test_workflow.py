"""The `words` target on the demo's speech, through the real workflow."""

import json
import shutil

import pytest

from corpusmill.formats.rejections import read_rejections
from tests.speech.export.exporting import lines_of, sweep
from tests.support import ROOT, Project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A voice of the demo, and a record that fails at each stage: scan, features and alignment."""
    folder = tmp_path_factory.mktemp("words")
    corpus = shutil.copytree(ROOT / "demo/speech/john", folder / "my corpus/john")
    (corpus / "no audio.txt").write_text("Nobody said this.")
    sweep(corpus / "a click.wav", 0.002).with_suffix(".txt").write_text("Click.")
    sweep(corpus / "too wordy.wav", 0.3).with_suffix(".txt").write_text("many more words " * 20)
    speech = {"corpora": {"c": {"path": "my corpus"}}, "shard_size": 20, "align": {"rounds": 0}}
    project = Project(folder, {"speech": speech})
    project.build("words")
    return project


def test_every_record_is_timed_or_rejected(project):
    out, corpus = project.results / "speech/c", project.folder / "my corpus/john"
    timed = {
        line["id"]: [w["word"] for w in line["words"]] for line in lines_of(out / "words.jsonl")
    }
    assert timed == {path.stem: path.read_text().split() for path in corpus.glob("john*.txt")}
    rejections = read_rejections(out / "rejected.tsv")
    assert sorted((r.id, r.source, r.reason) for r in rejections) == [
        ("a click", f"{corpus}/a click.txt", "empty_audio"),
        ("no audio", f"{corpus}/no audio.txt", "missing_audio"),
        ("too wordy", f"{corpus}/too wordy.txt", "transcript_too_long"),
    ]
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["records"], summary["kept"], summary["rejected"]) == (37, 34, 3)
    assert summary["words"] == sum(map(len, timed.values()))
    assert (out / "textgrids/john/john-01.TextGrid").exists()


def test_too_many_rejections_fail_the_build_but_are_still_listed(project):
    rejected = project.results / "speech/c/rejected.tsv"
    rejected.unlink()
    project.settings["max_rejected_share"] = 0.07
    result = project.snakemake("words", check=False)
    assert result.returncode
    assert "3 of 37 records were rejected" in result.stderr
    assert len(read_rejections(rejected)) == 3

    project.settings["max_rejected_share"] = 0.1
    assert project.build("words") == {"check_rejections": 1}
