"""The demo builds, and the manual's commands and examples run on it."""

import os
import re
import shutil
import sys

import pytest

from corpusmill.config.manual import settings_page
from tests.support import BIN, ROOT, Project, jobs_in, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# The other pages need recordings of their own, and have their own tests.
ON_THE_DEMO = [page for page in PAGES if page.name not in ("recogniser.md", "transcribing.md")]


def examples(page):
    """Blocks fenced as `console` need a cluster, a download or the reader's own files."""
    return re.findall(r"^```(python|sh)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A stand-in for a fresh clone after its first command."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    for name in ("demo", "envs", "examples", "profiles", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("results"))
    (folder / "run").write_text('#!/bin/sh\nexec "$@"\n')
    (folder / "run").chmod(0o755)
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
    "page", [p for p in ON_THE_DEMO if examples(p)], ids=lambda page: page.name
)
def test_a_pages_examples_run(demo, page):
    options = {"cwd": demo, "env": {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}}
    for language, code in examples(page):
        if language == "sh":
            # The test command is what is running.
            run("/bin/bash", "-euo", "pipefail", "-c", code.replace("./run pytest", ":"), **options)
    if program := "\n".join(code for language, code in examples(page) if language == "python"):
        run(sys.executable, "-c", program, **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_settings_page_is_the_schemas_and_explains_every_key():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == settings_page()
    assert not re.findall(r".*\| +\|$", settings_page(), re.M)
