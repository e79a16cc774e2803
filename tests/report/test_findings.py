"""The page lists what the terminal does, whatever the targets."""

import shutil

import pytest
from lhotse import load_manifest

from corpusmill.files import read_json
from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision
from tests.report.reporting import build_beside_browser
from tests.support import ROOT, Project

SPEECH = {
    "corpora": {"c": {"path": "c"}, "held": {"path": "held", "split": "test"}},
    "align": {"rounds": 0},
    "speeds": [0.9, 1, 1.1],
    "filter": {"max_duration_s": 3},
    "export": {"formats": ["lhotse"]},
}


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    """By target, a copy of the page and what the terminal said."""
    folder, found = tmp_path_factory.mktemp("findings"), {}
    files = sorted((ROOT / "demo/speech/john").iterdir())
    for name, own in (("c", files[:24]), ("held", files[24:26])):
        (folder / name / "john").mkdir(parents=True)
        for file in own:
            shutil.copy(file, folder / name / "john")
    (folder / "c/john/john-01.txt").write_text("Zebras juggle seventeen purple xylophones quietly")
    (folder / "c/john/john-02.opus").write_bytes(b"OggS, and no more")
    (folder / "results").mkdir()
    add_decision(folder / "results", Decision("c", "nobody", "drop"))
    for target in ("splice", "tokenizers", "datasets"):
        project = Project(folder, {"speech": SPEECH, "targets": [target, "report"]})
        build_beside_browser(project)
        shutil.copy(project.results / "report.html", folder / f"{target}.html")
        found[target] = folder / f"{target}.html", project.said
    return found


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("tokenizers", ["looks wrong in 1", "sentencepiece"]),
        ("splice", ["1 of 12 records was left out", "Not applied"]),
        (
            "datasets",
            ["1 of 12 records", "looks wrong in 1", "share 1 speaker", "aligner had only"],
        ),
    ],
)
def test_the_page_and_the_terminal_have_the_same_findings(builds, visit, target, expected):
    path, said = builds[target]
    lines = said.replace("`", "").partition("Needs attention:")[2].strip().splitlines()
    page = visit(path, 340)
    findings = page.locator(".notices a").all_inner_texts()
    assert len(findings) == len(lines)
    for words in findings + expected:
        assert sum(words in line for line in lines) == 1, words
    for link in page.locator(".notices a[href], nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_training_sets_show_their_speeds_and_what_each_bound_left_out(builds, visit):
    path, _ = builds["datasets"]
    section, folder = visit(path, 340).locator("#datasets"), path.parent / "results/datasets"
    cuts = len(load_manifest(folder / "lhotse/cuts_train.jsonl.gz"))
    counts = section.locator("table").first.locator("td:nth-of-type(2)").all_inner_texts()
    assert counts == [str(cuts // 3), str(cuts), "1"]
    number = read_json(folder / "summary.json")["left_out"]["too_long"]
    group = section.locator("details", has_text="too_long")
    cause = "speech.filter.max_duration_s: 3 leaves these out."
    assert group.locator("summary").inner_text() == f"{number} too_long from train {cause}"
    assert len(set(group.locator(".name").all_text_contents())) == number
