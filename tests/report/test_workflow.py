"""The report of a real build: its figures against the outputs', and when it is written again."""

import json
import re

import pytest

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.files import read_json, write_json
from corpusmill.formats.rejections import read_rejections
from corpusmill.workflow.planning.cache import ScanCache
from tests.report.reporting import findings, report
from tests.support import Project


def sections_of(page):
    return re.findall(r'<section id="([\w-]+)"', page.read_text(encoding="utf-8"))


def test_the_figures_are_those_of_the_outputs(built):
    summary, folder = read_json(built.results / "summary.json"), built.results / "speech/talks"
    lines = [json.loads(line) for line in (folder / "words.jsonl").read_bytes().splitlines()]
    speech = summary["speech"]["talks"]
    assert speech["utterances"] == len(lines) == 10
    assert speech["words"] == sum(len(line["words"]) for line in lines)
    assert speech["scores"]["min"] == min(line["score"] for line in lines)
    assert sum(speech["scores"]["counts"]) == 10
    (rejection,) = read_rejections(folder / "rejected.tsv")
    assert [row["reason"] for row in speech["rejections"]] == [rejection.reason]
    assert findings(summary)[0] == "1 of 11 records was left out."
    assert sum(finding.startswith("The aligner") for finding in findings(summary)) == 1
    assert summary["text"]["pages"]["documents"] == 21
    assert abs(summary["mlm"]["masking"]["rate"] - 0.15) < 0.03
    (vocab,) = [row for row in summary["resources"] if row["rule"] == "build_vocabularies"]
    files = (built.results / "text/vocab").iterdir()
    assert vocab["disk_mb"] == sum(file.stat().st_size for file in files) / 1e6
    assert "egs" not in {row["target"] for row in summary["resources"]}
    assert vocab["seconds"] > 0 < vocab["peak_mem_mb"]


def test_it_builds_nothing_that_the_targets_leave_out(built):
    assert not (built.results / "speech/talks/egs.scp").exists()
    parts = ["speech-0", "training", "tokenizers", "text-0", "vocab", "mlm"]
    assert sections_of(built.results / "report.html") == ["attention", *parts, "resources"]


def test_it_follows_what_it_describes(built):
    """Nothing upstream is newer; something is only no longer wanted."""
    assert not built.plan()
    fewer = Project(built.folder, built.settings | {"tokenizers": {"kinds": ["char"]}})
    assert fewer.plan() == {"write_report": 1}


@pytest.mark.parametrize(
    ("targets", "described"),
    [
        (["report"], ["features", "tokenizers", "words", "egs", "splice", "vocab", "mlm"]),
        (["egs", "report"], ["features", "words", "egs"]),
        (["tokenizers", "report"], ["features", "tokenizers", "words"]),
        (["splice", "report"], ["features", "splice"]),
        (["probe", "report"], ["vocab", "mlm", "probe"]),
    ],
)
def test_it_describes_the_targets_and_those_beneath_them(built, tmp_path, targets, described):
    (tmp_path / "speech").symlink_to(built.folder / "speech")
    project = Project(tmp_path, built.settings | {"targets": targets})
    project.save()
    plan = make_plan(load_config(project.config), ScanCache())
    (arguments,) = [job.arguments for job in plan.jobs if job.name == "write_report"]
    assert arguments["targets"] == described


def test_a_report_of_text_alone(built, tmp_path):
    scores = {"held_out_loss": 4.321, "held_out_accuracy": 0.2, "unigram_accuracy": 0.1}
    probe = scores | {"steps": 1, "unigram_loss": 5, "curve": [{"step": 1} | scores]}
    write_json(tmp_path / "probe.json", probe)
    page, summary = report(
        tmp_path,
        {},
        text_rejected=[built.results / "text/pages/rejected.tsv"],
        analyses=list(built.results.glob("text/pages/shards/*/analyses")),
        vocab=built.results / "text/vocab",
        mlm_index=built.results / "text/mlm/index.json",
        probe=tmp_path / "probe.json",
    )
    assert sections_of(page) == ["attention", "text-0", "vocab", "mlm", "probe", "resources"]
    assert "<td>4.32</td>" in page.read_text(encoding="utf-8")
    assert (summary["speech"], summary["training"]) == ({}, None)
