"""Telling Snakemake what the machine has, and where on a cluster each rule runs."""

import os

from corpusmill.config.root import Config
from corpusmill.workflow.gpus import local_gpus
from corpusmill.workflow.wiring import Workflow

_DEFAULT_JOBS_PER_SECOND = 100


def requests_gpus(workflow: Workflow, config: Config) -> bool:
    """A profile or `--resources gpu=N` says how many GPUs there are; otherwise, count."""
    if config.device == "cpu":
        return False
    available = workflow.global_resources.get("gpu").value
    if available is None and (available := len(local_gpus())):
        workflow.register_resource("gpu", available)
    if config.compute.request_gpu is not None:
        return config.compute.request_gpu
    return config.device == "cuda" or available > 0


def limit_memory(workflow: Workflow) -> None:
    """On one machine, a job that asks for more memory gets it by having fewer beside it."""
    on_cluster = workflow.resource_settings.nodes is not None
    if not on_cluster and workflow.global_resources.get("mem_mb").value is None:
        total_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
        workflow.register_resource("mem_mb", total_mb)


def lift_rate_limit(workflow: Workflow) -> None:
    """Drop Snakemake's default limit on jobs started a second, which no build comes near.

    Under a limit, each finished job leaves a timer that renews itself and wakes the scheduler, so a
    long build comes to spend a whole core on choosing jobs.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs >= _DEFAULT_JOBS_PER_SECOND * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


def place_on_cluster(workflow: Workflow, config: Config) -> None:
    """Give each rule the config's account, partition and GPU model, unless it has its own."""
    compute = config.compute
    for rule in workflow.rules:
        on_gpu = rule.resources.get("gpu").value
        placement = {
            "slurm_account": compute.account,
            "slurm_partition": compute.gpu_partition if on_gpu else compute.cpu_partition,
            "gpu_model": compute.gpu_model if on_gpu else None,
        }
        for key, value in placement.items():
            if value:
                rule.resources.setdefault(key, value)
