"""Running the product as a user does."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SHARED = (ROOT / os.environ.get("CORPUSMILL_SHARED", "../shared")).resolve()
KALDI = ROOT / os.environ.get("CORPUSMILL_KALDI", ".peers/kaldi/bin")


def run(program, *arguments, check=True, **options) -> subprocess.CompletedProcess:
    """Run a program of this environment, or any by its full path, capturing its text."""
    command = [BIN / program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


class Project:
    """A folder with a config, built by the real workflow."""

    def __init__(self, folder: Path, settings: dict):
        self.folder = folder
        self.settings = settings
        self.config = folder / "my.yaml"
        self.results = folder / settings.get("output_dir", "results")

    def save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(yaml.safe_dump(self.settings, allow_unicode=True), encoding="utf-8")

    def snakemake(self, *arguments, cores=2, check=True, cwd=None) -> subprocess.CompletedProcess:
        self.save()
        options = ["-s", ROOT / "Snakefile", "--configfile", self.config, "--cores", cores]
        return run("snakemake", *options, *arguments, check=check, cwd=cwd or self.folder)

    def build(self, *arguments, **options) -> Counter:
        """Build, and count the jobs of each rule that ran."""
        return jobs_in(self.snakemake(*arguments, **options))


def jobs_in(result: subprocess.CompletedProcess) -> Counter:
    """The jobs that Snakemake ran or, in a dry-run, named, without bookkeeping and targets."""
    return Counter(
        re.findall(r"^ +log: .*/logs/(?!issue_specs)(\w+)", result.stdout + result.stderr, re.M)
    )
