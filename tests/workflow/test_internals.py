"""Each use of Snakemake beyond its documented interface lies in one file, and is tested.

Other files test the rest: test_module.py the module's name and start, test_slurm.py the cluster's
jobs, test_options.py `--touch`, test_rebuilds.py forcing, and test_ownership.py deleting.
"""

import re
import sys
import tomllib
from importlib.metadata import version

from packaging.requirements import Requirement
from packaging.version import Version

from corpusmill.workflow.snakemake import internals
from tests.support import ROOT, Project, jobs_in, run
from tests.workflow.corpus import small_project

DOCUMENTED_IMPORTS = {"snakemake.io import ancient", "snakemake.utils import min_version"}


def test_no_other_file_reaches_into_snakemake():
    files = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk"), *ROOT.glob("src/**/*.py")]
    code = "\n".join(file.read_text() for file in files if file.name != "internals.py")
    assert set(re.findall(r"^ *(?:from|import) (snakemake.*)", code, re.M)) == DOCUMENTED_IMPORTS
    assert not re.findall(r"(?<!corpusmill\.)(?:\b|_)workflow\.\w.*", code)


def test_only_the_tested_minor_version_can_be_installed():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (pin,) = [r.specifier for r in map(Requirement, declared) if r.name == "snakemake"]
    major, minor, _ = Version(version("snakemake")).release
    assert [f"{major}.{minor + step}.0" in pin for step in (-1, 0, 1)] == [False, True, False]


def test_the_config_file_overrides_and_offered_gpus_reach_the_plan(tmp_path):
    project = small_project(tmp_path / "elsewhere", text=False, rounds=1)
    project.settings["speech"]["corpora"] = {"no": {"path": "audio"}}
    project.save()
    project.config.write_text(project.config.read_text().replace("'no'", "no"))
    options = ["-n", "words", "--resources", "gpu=1", "--config", "output_dir=other", "-p"]
    listing = Project.of(project.config).snakemake(*options, cwd=tmp_path).stdout
    assert f"{project.folder}/other/provenance/specs/export_words/no.json" in listing
    assert "gpu=1" in listing


def test_under_corpusmill_build_the_scheduler_wakes_only_when_a_job_ends(tmp_path):
    (project := small_project(tmp_path, text=False)).save()
    program = f"from {internals.__name__} import *; run_snakemake(sys.argv[1:])"
    options = [
        "splice",
        "--verbose",
        "-c2",
        "--configfile",
        project.config,
        "-s",
        ROOT / "Snakefile",
    ]
    result = run(sys.executable, "-c", program, *options, cwd=tmp_path)
    assert 0 < result.stderr.count("Ready jobs:") <= jobs_in(result).total() + 2
