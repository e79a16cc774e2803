"""One Snakemake run: how it is planned, what it makes by default, and how it starts and ends.

This is the only module that touches Snakemake's `workflow` object.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, get_args

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod
from snakemake.shell import shell

from corpusmill.config.load import load_config
from corpusmill.config.root import Target
from corpusmill.corpora.cache import ScanCache
from corpusmill.errors import UserError
from corpusmill.files import remove
from corpusmill.hashing import digest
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
from corpusmill.workflow.wiring import Wiring

_OPTIONAL_TARGETS = {"probe"}
_FAR_FUTURE_S = 2**32
_STATE = Path(".snakemake", "corpusmill")
_OUTPUT_DIR = "CORPUSMILL_OUTPUT_DIR"


class Build(Wiring):
    def __init__(self, workflow: Any) -> None:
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
        self.gpus = int(self._requests_gpus())
        environments = Path(workflow.basedir, "envs")
        self.environment = str(environments / "cpu.yaml")
        self.network_environment = str(environments / ("cuda.yaml" if self.gpus else "cpu.yaml"))
        self._limit_memory()
        self._expose_command()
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
        graph = Graph(self._workflow.rules, self.plan.jobs)
        self.plan = replace(self.plan, jobs=settle(self.plan.jobs, graph.parents))
        stale = [job.spec.name for job in self.plan.jobs if job.stale]
        self.stale_specs = [self.spec(name) for name in stale]
        if orphans := find_orphans(self.plan, self._config_file):
            self.has_orphans = True
            print(describe_orphans(orphans), file=sys.stderr)
            for rule in self._workflow.rules:
                if not rule.output:  # Snakemake calls `start` only if it has a job to run.
                    rule.set_input(self.plan.layout.issued)
        graph.run_only(stale, unless=self._is_forced)

    def place_on_cluster(self) -> None:
        """Give every rule the SLURM account, partition and GPU model that the config names."""
        compute = self.plan.config.compute
        for rule in self._workflow.rules:
            on_gpu = rule.resources.get("gpu").value
            placement = {
                "slurm_account": compute.account,
                "slurm_partition": compute.gpu_partition if on_gpu else compute.cpu_partition,
                "gpu_model": compute.gpu_model if on_gpu else None,
            }
            for key, value in placement.items():
                if value:
                    rule.resources.setdefault(key, value)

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

    def _is_forced(self) -> bool:
        """Known only after the Snakefile has been read."""
        asked = self._workflow.dag_settings
        return bool(asked.forceall or asked.forcerun or asked.forcetargets)

    def _default_targets(self) -> list[str]:
        """Those of the config, or all that its corpora allow."""
        if configured := self.plan.config.targets:
            return list(configured)
        return [target for target in self._possible_targets() if target not in _OPTIONAL_TARGETS]

    def _possible_targets(self) -> list[str]:
        planned = {job.spec.stage.target for job in self.plan.jobs}
        return [target for target in get_args(Target) if target in planned]

    def _requests_gpus(self) -> bool:
        """A profile or `--resources gpu=N` says how many GPUs there are; otherwise, count."""
        config = self.plan.config
        if config.device == "cpu":
            return False
        available = self._workflow.global_resources.get("gpu").value
        if available is None and (available := len(local_gpus())):
            self._workflow.register_resource("gpu", available)
        if config.compute.request_gpu is not None:
            return config.compute.request_gpu
        return config.device == "cuda" or available > 0

    def _limit_memory(self) -> None:
        """On one machine, a job that asks for more memory gets it by having fewer beside it."""
        on_cluster = self._workflow.resource_settings.nodes is not None
        if not on_cluster and self._workflow.global_resources.get("mem_mb").value is None:
            total_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
            self._workflow.register_resource("mem_mb", total_mb)

    def _expose_command(self) -> None:
        """Make `corpusmill` in a rule mean this very package, activated or not."""
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        if DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method:
            # The conda environments hold only the dependencies. Lend them the package alone,
            # through a link, since its folder may also hold this environment's libraries.
            package = Path(__file__).parents[1]
            link = _STATE.absolute() / digest(bytes(package)) / package.name
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(package)
            os.environ["CORPUSMILL_LENT"] = str(link.parent)  # Snakemake clears PYTHONPATH itself.
            command = 'PYTHONPATH="$CORPUSMILL_LENT" python -m corpusmill "$@"'
            shell.prefix("set -euo pipefail; corpusmill() {{ " + command + "; }}; ")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback through the Snakefile."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
