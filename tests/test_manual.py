"""The demo builds, and the manual's commands and examples run on it."""

import os
import re
import shutil
import sys

import pytest

from corpusmill.config.manual import settings_page
from tests.support import BIN, ROOT, jobs_in, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks fenced as `console` need a cluster, a download or the reader's own files."""
    return re.findall(r"^```(python|sh)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A stand-in for a fresh clone after its first command, and what that command printed."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    for name in ("demo", "envs", "examples", "profiles", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("results"))
    (folder / "run").write_text('#!/bin/sh\nexec "$@"\n')
    (folder / "run").chmod(0o755)
    return folder, run("snakemake", "--cores", "2", cwd=folder)


def test_the_demo_builds_says_what_it_made_and_then_has_nothing_to_do(demo):
    folder, result = demo
    assert {"train_network", "relabel_egs"} <= set(jobs_in(result))
    ending = result.stderr[result.stderr.index("Done. ") :]
    assert str(folder / "results") in ending
    for output in ("words.jsonl", "egs.scp", "spliced.scp", "aligner/", "mlm/", "report.html"):
        assert output in ending
    assert "Nothing to be done" in run("snakemake", "--cores", "2", cwd=folder).stderr


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_a_pages_examples_run(demo, page):
    folder, _ = demo
    options = {"cwd": folder, "env": {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}}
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
