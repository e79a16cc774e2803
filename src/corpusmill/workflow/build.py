"""One Snakemake run: how it is planned, what it makes by default, and how it starts and ends."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import get_args

from snakemake.logging import logger

from corpusmill.config.load import load_config
from corpusmill.config.root import Target
from corpusmill.corpora.cache import ScanCache
from corpusmill.errors import UserError
from corpusmill.files import remove
from corpusmill.hashing import digest
from corpusmill.workflow import resources
from corpusmill.workflow.command import expose_command
from corpusmill.workflow.gpus import local_gpus
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.orphans import find_orphans, remove_orphans
from corpusmill.workflow.plan import Plan, load_plan, make_plan
from corpusmill.workflow.prepare import (
    lock_output_dir,
    prepare_output_dir,
    refuse_to_overwrite_inputs,
)
from corpusmill.workflow.receipts import all_receipts
from corpusmill.workflow.staleness import settle
from corpusmill.workflow.summary import describe_failures, describe_orphans, describe_results
from corpusmill.workflow.wiring import Wiring, Workflow

_OPTIONAL_TARGETS = {"probe"}
_FAR_FUTURE_S = 2**32
_STATE = Path(".snakemake", "corpusmill")
_OUTPUT_DIR = "CORPUSMILL_OUTPUT_DIR"


class Build(Wiring):
    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        files = [Path(file).absolute() for file in workflow.configfiles]
        self._config_files = files or [Path(workflow.basedir, "config.yaml")]
        self._config_file = self._config_files[0].resolve()
        with _plain_errors():
            super().__init__(self._make_or_load_plan())
            self.targets = self._default_targets()
        self.stale_specs: list[str] = []
        self.has_orphans = False
        self._clock = NamedTemporaryFile(prefix="corpusmill-clock-")  # noqa: SIM115 - kept open
        self.clock = self._clock.name
        """A file newer than any output, so that the specs of stale jobs are always issued."""
        os.utime(self.clock, (_FAR_FUTURE_S, _FAR_FUTURE_S))
        self.device = self.plan.config.device
        self.gpus = int(resources.requests_gpus(workflow, self.plan.config))
        environments = Path(workflow.basedir, "envs")
        self.environment = str(environments / "cpu.yaml")
        self.network_environment = str(environments / ("cuda.yaml" if self.gpus else "cpu.yaml"))
        resources.limit_memory(workflow)
        expose_command(workflow, _STATE.absolute())
        # Receipts stand in for Snakemake's metadata, so its warning that there is none is false.
        logger.addFilter(lambda record: "provenance/metadata" not in str(record.msg))

    def refuse_impossible_targets(self) -> None:
        """Make asking for `mlm` without text, and the like, an error instead of nothing to do."""
        possible = self._possible_targets()
        for rule in self._workflow.rules:
            if rule.name in get_args(Target) and rule.name not in possible:
                message = (
                    f"Error: This config's corpora cannot give `{rule.name}`. "
                    f"They give {', '.join(possible)}."
                )
                rule.set_input(lambda wildcards, message=message: sys.exit(message))

    def find_stale_jobs(self) -> None:
        """Decide what must run, once every rule has said what it reads."""
        if not self._workflow.is_main_process:
            return
        graph = Graph(self._workflow, self.plan.jobs)
        self.plan = replace(self.plan, jobs=settle(self.plan.jobs, graph.parents))
        stale = [job.spec.name for job in self.plan.jobs if job.stale]
        self.stale_specs = [self.spec(name) for name in stale]
        if orphans := find_orphans(self.plan, self._config_file):
            self.has_orphans = True
            print(describe_orphans(orphans), file=sys.stderr)
            for rule in self._workflow.rules:
                if not rule.output:  # Snakemake calls `start` only if it has a job to run.
                    rule.set_input(self.plan.layout.issued)
        graph.run_only(stale)

    def place_on_cluster(self) -> None:
        resources.place_on_cluster(self._workflow, self.plan.config)

    def start(self) -> None:
        """Runs before the first job, and not in a dry-run."""
        with _plain_errors():
            if self.device == "cuda" and self._workflow.local_exec and not local_gpus():
                raise UserError(
                    "`device` is cuda, but this machine has no GPU. Set `device: auto` or `cpu`, "
                    "or build on a cluster with `--profile slurm`."
                )
            jobs = list(self._workflow.dag.needrun_jobs())
            outputs = (Path(output) for job in jobs for output in job.output)
            refuse_to_overwrite_inputs(self.plan.config, outputs)
            self._lock = lock_output_dir(self.plan.layout)
            rerun = [self.job_of(job.input).spec.name for job in jobs if job.input.get("spec")]
            remove_orphans(self.plan, find_orphans(self.plan, self._config_file, rerun))
            prepare_output_dir(self.plan, self._config_file)
            os.utime(self.clock, (0, 0))  # Snakemake refuses an output older than an input.
        resources.lift_rate_limit(self._workflow)

    def succeed(self) -> None:
        layout = self.plan.layout
        remove(layout.scratch)
        print(describe_results(layout.output_dir, all_receipts(layout)), file=sys.stderr)

    def fail(self) -> None:
        """Repeat each cause, which other jobs' messages have pushed up the screen."""
        layout = self.plan.layout
        since = layout.build.stat().st_mtime
        recent = [r for r in all_receipts(layout) if layout.receipt(r.job).stat().st_mtime >= since]
        print(describe_failures(layout, recent), file=sys.stderr)

    def _make_or_load_plan(self) -> Plan:
        if not self._workflow.is_main_process:
            # A cluster job scans nothing, and reads no config, which may be edited while it waits.
            return load_plan(Path(os.environ[_OUTPUT_DIR]))
        overrides = self._workflow.config_settings.config
        config = load_config(*self._config_files, overrides=overrides)
        os.environ[_OUTPUT_DIR] = str(config.output_dir)
        self._workflow.register_envvars(_OUTPUT_DIR)
        cache_file = _STATE.absolute() / f"scan-{digest(bytes(config.output_dir))}.json"
        gc.disable()  # A scan makes millions of objects and no cycles, so collecting is in vain.
        plan = make_plan(config, ScanCache(cache_file))
        gc.freeze()  # Or each later collection, and the exit, would walk through them all.
        gc.enable()
        print("\n".join(plan.notes), file=sys.stderr)
        return plan

    def _default_targets(self) -> list[str]:
        """Those of the config, or all that its corpora allow."""
        if configured := self.plan.config.targets:
            return list(configured)
        return [target for target in self._possible_targets() if target not in _OPTIONAL_TARGETS]

    def _possible_targets(self) -> list[str]:
        planned = {job.spec.stage.target for job in self.plan.jobs}
        return [target for target in get_args(Target) if target in planned]


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback through the Snakefile."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
