"""Running the product as a user does."""

import atexit
import faulthandler
import io
import logging
import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import yaml

from corpusmill.config.load import load_config
from corpusmill.files import remove
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import read_receipt
from corpusmill.workflow.running.runner import run_job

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
    """A folder with a config, and three ways to run the workflow on it."""

    def __init__(self, folder: Path, settings: dict):
        self.folder = folder
        self.settings = settings
        self.config = folder / "my.yaml"
        self.results = folder / settings.get("output_dir", "results")

    @classmethod
    def of(cls, config: Path) -> "Project":
        """The project of a config file that is used as it stands."""
        project = cls(config.parent, {})
        project.config = config
        return project

    def save(self) -> None:
        if self.config.exists() and not self.settings:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(yaml.safe_dump(self.settings, allow_unicode=True), encoding="utf-8")

    def snakemake(self, *arguments, cores=2, check=True, cwd=None) -> subprocess.CompletedProcess:
        self.save()
        options = ["-s", ROOT / "Snakefile", "--configfile", self.config, "--cores", cores]
        return run("snakemake", *options, *arguments, check=check, cwd=cwd or self.folder)

    def build_with_snakemake(self, *arguments, **options) -> Counter:
        """Build as a user does, and count the jobs of each rule that ran."""
        return jobs_in(self.snakemake(*arguments, **options))

    def plan(self, *arguments) -> Counter:
        """The jobs of each rule that will or may run. It keeps the `certain`, and `explanation`."""
        session = self._dry_run(arguments)
        with redirect_stderr(said := io.StringIO()), redirect_stdout(said):
            session.explain_dry_run()
        self.explanation = said.getvalue()
        jobs = session.jobs_to_run()
        self.certain = Counter(job.stage.rule for job in jobs if job.name not in session.doubtful)
        return Counter(job.stage.rule for job in jobs)

    def build(self, *arguments) -> Counter:
        """Run the jobs of a dry-run in this process, which spares each its start-up.

        It counts those that did their work, and keeps what the build `said` at its end.
        """
        session = self._dry_run(arguments)
        jobs = {job.name: job for job in session.jobs_to_run()}
        layout = Layout(load_config(self.config).output_dir)
        try:
            session.start()
            for name in TopologicalSorter({n: job.after for n, job in jobs.items()}).static_order():
                if name in jobs:
                    session.set_outputs_aside(jobs[name])
                    _run_here(jobs[name], layout)
            with redirect_stderr(said := io.StringIO()):
                session.succeed()
            self.said = said.getvalue()
        finally:
            session.unlock()
        worked = (name for name in jobs if not read_receipt(layout.receipt(name)).reused)
        return Counter(jobs[name].stage.rule for name in worked)

    def ask_snakemake(self, *arguments) -> str:
        """What Snakemake prints, when run in this process with options that start no job."""
        import snakemake.cli

        self.save()
        options = ["-s", ROOT / "Snakefile", "--configfile", self.config, "--cores", 2]
        with (
            chdir(self.folder),
            redirect_stdout(io.StringIO()) as printed,
            redirect_stderr(io.StringIO()) as said,
            pytest.raises(SystemExit) as end,
        ):
            snakemake.cli.main([*map(str, arguments), *map(str, options)])
        if end.value.code:
            print(printed.getvalue(), said.getvalue())
            raise end.value
        return printed.getvalue()

    def _dry_run(self, arguments):
        """Snakemake itself reads the rules and chooses the jobs."""
        from corpusmill.workflow.snakemake import build

        try:
            self.ask_snakemake(*arguments, "--dry-run")
        finally:
            for made in build._builds.values():
                if made._session:
                    atexit.unregister(made.session.explain_dry_run)
        return build._builds.popitem()[1].session


def _run_here(job, layout) -> None:
    for output in map(layout.output_dir.joinpath, job.outputs.values()):
        remove(output)
        output.parent.mkdir(parents=True, exist_ok=True)
    log = logging.getLogger("corpusmill")
    before = log.handlers, log.propagate, log.level
    try:
        run_job(layout.spec(job.name), threads=1)
    finally:
        log.handlers, log.propagate, log.level = before
        faulthandler.enable(sys.__stderr__)


def jobs_in(result: subprocess.CompletedProcess) -> Counter:
    """The jobs that Snakemake's log shows as run or, in a dry-run, named."""
    return Counter(re.findall(r"^Job \d+: (?!target )(\w+)", result.stdout + result.stderr, re.M))


def check_out(commit: str, folder: Path) -> Path:
    """The project as it was at a commit."""
    tree = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=tree.stdout, check=True)
    return folder
