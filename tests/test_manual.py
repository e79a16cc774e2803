"""The demo builds, and the manual's commands and examples run and print what it shows."""

import re
import shutil

import numpy as np
import pytest
import soundfile
import yaml

from corpusmill.config.manual import settings_page
from tests.documents.writing import elan_annotations, interlinear
from tests.manual import check_output, clone, follow, unfollowed
from tests.support import ROOT, Project, jobs_in, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = yaml.safe_load((ROOT / "mkdocs.yml").read_text())["nav"][1]["Guides"]
# These have tests of their own, which also look at the results.
APART = ("linguists.md", "recogniser.md", "transcribing.md")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A clone after its first command."""
    folder = clone(tmp_path_factory.mktemp("clone"))
    Project.of(folder / "config.yaml").build()
    return folder


def test_snakemake_alone_builds_the_demo_and_says_what_it_made(demo):
    (demo / "results/speech/demo/words.ctm").unlink()
    result = run("snakemake", "--cores", "2", cwd=demo)
    assert jobs_in(result) == {"export_ctm": 1, "write_report": 1}
    ending = result.stderr[result.stderr.index("Done: 1 job ran, and 1 found") :]
    assert str(demo / "results") in ending
    for output in ("words.jsonl", "egs.scp", "spliced.scp", "aligner/", "mlm/", "report.html"):
        assert output in ending


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.name not in APART and re.search("```(sh|python)", p.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(demo, page):
    follow(page, demo)


def test_the_linguists_guide_leads_from_elan_files_to_vowels_with_their_corrections(tmp_path):
    by_hand = {
        "1. Align": record,
        "3. Correct what is wrong": correct,
        "5. Measure the error": label,
    }
    follow(ROOT / "docs/linguists.md", clone(tmp_path), by_hand)
    rows = [line.split(",") for line in (tmp_path / "vowels.csv").read_text().splitlines()]
    assert {"ee", "a"} < {row[3] for row in rows}
    assert {row[2] for row in rows if row[-1] == "True"} == {"old", "mill"}


def record(folder):
    (folder / "fieldwork").mkdir()
    for name, voice, speaker in (("market", "cori", "A"), ("harvest", "john", "B")):
        files = sorted(folder.glob(f"demo/speech/{voice}/*.opus"))[:14]
        sounds, rates = zip(*map(soundfile.read, files), strict=True)
        soundfile.write(folder / f"fieldwork/{name}.wav", np.concatenate(sounds), rates[0])
        edges_s = np.cumsum([0, *map(len, sounds)]) / rates[0]
        texts = [file.with_suffix(".txt").read_text().strip() for file in files]
        rows = [*zip(edges_s[:-1], edges_s[1:], texts, strict=True)]
        interlinear(folder / f"fieldwork/{name}.eaf", rows, speaker)


def correct(folder):
    """Move the boundary between the second and the third word."""
    file = folder / "aligned/speech/fieldwork/elan/market.eaf"
    _, (_, end_ms), _ = elan_annotations(file)["words"][1]
    file.write_text(file.read_text().replace(f'VALUE="{end_ms}"', f'VALUE="{end_ms + 5}"'))


def label(folder):
    (folder / "my-labels").mkdir()
    shutil.copy(
        folder / "aligned/speech/fieldwork/textgrids/harvest.TextGrid", folder / "my-labels"
    )


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_has_no_block_that_is_not_followed(name):
    assert unfollowed(ROOT / "docs" / name) == []


@pytest.mark.parametrize(
    "shown", ["3 kept in 1.5 s", "2 kept", "done\n2 kept in 1.5 s", "2 ... min"]
)
def test_output_that_was_not_printed_is_noticed(shown):
    printed = "2 kept in 0.25 s\nmore\ndone\n"
    check_output("2 kept in 1.5 s\n...\nd...", printed)
    with pytest.raises(AssertionError):
        check_output(shown, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_settings_page_is_the_schemas_and_explains_every_key():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == settings_page()
    assert not re.findall(r".*\| +\|$", settings_page(), re.M)
