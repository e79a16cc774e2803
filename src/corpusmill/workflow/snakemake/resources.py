"""What each job asks of the machine or the cluster. Snakemake calls these for its resources."""

import math
from collections.abc import Callable
from typing import Any

from corpusmill.config.root import Config
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.running.gpus import local_gpus
from corpusmill.workflow.snakemake.wiring import Wildcards

_SECONDS_PER_THREAD = 5
_MAX_THREADS = 4
_MIN_RUNTIME_MINUTES = 10
_RUNTIME_MARGIN = 4  # Cluster nodes and their disks can be this much slower than the estimate.


class Requests:
    def __init__(
        self, config: Config, offered_gpus: int | None, job_of: Callable[[Any], Job]
    ) -> None:
        self._compute = config.compute
        self._job_of = job_of
        self._asks_for_gpus = asks_for_gpus(config, offered_gpus)

    def threads(self, wildcards: Wildcards, input: Any) -> int:
        """A short job spends its time starting, on one core, so it leaves the others free."""
        return min(math.ceil(self._job_of(input).cost.seconds / _SECONDS_PER_THREAD), _MAX_THREADS)

    def mem_mb(self, wildcards: Wildcards, input: Any, attempt: int) -> int:
        """The job's estimate, doubled at each retry."""
        return math.ceil(self._job_of(input).cost.mem_mb) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Wildcards, input: Any, attempt: int) -> int:
        minutes = math.ceil(self._job_of(input).cost.seconds * _RUNTIME_MARGIN / 60)
        return (_MIN_RUNTIME_MINUTES + minutes) * 2 ** (attempt - 1)

    @property
    def gpus(self) -> Callable[..., int | None] | None:
        """A function costs Snakemake time for every job."""
        return self.gpu if self._asks_for_gpus else None

    def gpu(self, wildcards: Wildcards, input: Any) -> int | None:
        return 1 if self._asks_for_gpus and self._job_of(input).stage.runs_network else None

    def gpu_model(self, wildcards: Wildcards, input: Any) -> str | None:
        return self._compute.gpu_model if self.gpu(wildcards, input) else None

    def partition(self, wildcards: Wildcards, input: Any) -> str | None:
        compute = self._compute
        return compute.gpu_partition if self.gpu(wildcards, input) else compute.cpu_partition

    @property
    def environment(self) -> str | Callable[..., str]:
        """For `--sdm conda`, relative to rules/. A function costs Snakemake time for every job."""
        cpu, cuda = "../envs/cpu.yaml", "../envs/cuda.yaml"
        if not self._asks_for_gpus:
            return cpu
        return lambda wildcards, input: cuda if self.gpu(wildcards, input) else cpu

    def placement(self) -> dict[str, Any]:
        """Only what the config sets, so that a profile's `default-resources` give the rest."""
        compute, named = self._compute, dict[str, Any]()
        if compute.account:
            named["slurm_account"] = compute.account
        if compute.gpu_model:
            named["gpu_model"] = self.gpu_model
        if compute.cpu_partition or compute.gpu_partition:
            named["slurm_partition"] = self.partition
        return named


def asks_for_gpus(config: Config, offered: int | None) -> bool:
    if config.device == "cpu":
        return False
    if config.compute.request_gpu is not None:
        return config.compute.request_gpu
    return config.device == "cuda" or (len(local_gpus()) if offered is None else offered) > 0
