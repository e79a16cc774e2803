"""The report of a real build: its figures against the outputs', and when it is written again."""

import copy
import json
import re

from corpusmill.formats.rejections import read_rejections
from tests.report.reporting import findings
from tests.support import Project, jobs_in


def summary_of(project):
    return json.loads((project.results / "summary.json").read_bytes())


def sections_of(project):
    page = (project.results / "report.html").read_text(encoding="utf-8")
    return re.findall(r'<section id="([\w-]+)"', page)


def variant(built, **settings) -> Project:
    return Project(built.folder, copy.deepcopy(built.settings) | settings)


def test_the_figures_are_those_of_the_outputs(built):
    summary, folder = summary_of(built), built.results / "speech/talks"
    lines = [json.loads(line) for line in (folder / "words.jsonl").read_bytes().splitlines()]
    speech = summary["speech"]["talks"]
    assert speech["utterances"] == len(lines) == 10
    assert speech["words"] == sum(len(line["words"]) for line in lines)
    assert speech["scores"]["min"] == min(line["score"] for line in lines)
    assert sum(speech["scores"]["counts"]) == 10
    (rejection,) = read_rejections(folder / "rejected.tsv")
    assert [row["reason"] for row in speech["rejections"]] == [rejection.reason]
    assert findings(summary)[0] == "1 of 11 records was left out."
    assert any("The aligner learned from only" in finding for finding in findings(summary))
    assert summary["text"]["pages"]["documents"] == 21
    assert abs(summary["mlm"]["masking"]["rate"] - 0.15) < 0.03
    (vocab,) = [row for row in summary["resources"] if row["rule"] == "build_vocabularies"]
    files = (built.results / "text/vocab").iterdir()
    assert vocab["disk_mb"] == sum(file.stat().st_size for file in files) / 1e6
    assert vocab["seconds"] > 0 < vocab["peak_mem_mb"]


def test_it_builds_nothing_that_the_targets_leave_out(built):
    assert not (built.results / "speech/talks/egs.scp").exists()
    parts = ["speech-0", "training", "tokenizers", "text-0", "vocab", "mlm"]
    assert sections_of(built) == ["attention", *parts, "resources"]


def test_it_follows_what_it_describes(built):
    """Nothing upstream is newer in any of these builds; something is only no longer wanted."""
    kept = {name: (built.results / name).read_bytes() for name in ("report.html", "summary.json")}
    assert not jobs_in(built.snakemake("--dry-run"))
    try:
        text_only = variant(built, targets=["tokenizers", "vocab", "report"])
        text_only.settings["tokenizers"]["kinds"] = ["char"]
        assert text_only.build() == {"write_report": 1}
        assert list(summary_of(built)["tokenizers"]) == ["char"]
        assert sections_of(built) == ["attention", "tokenizers", "text-0", "vocab", "resources"]

        assert variant(built, targets=["words", "report"]).build() == {"write_report": 1}
        assert sections_of(built) == ["attention", "speech-0", "training", "resources"]
        assert {row["target"] for row in summary_of(built)["resources"]} == {"features", "words"}
    finally:
        for name, content in kept.items():  # The other tests share this build.
            (built.results / name).write_bytes(content)
