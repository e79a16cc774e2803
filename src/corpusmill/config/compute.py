"""What jobs ask of the machine. Nothing here changes a result or causes a rebuild."""

import re

from pydantic import field_validator

from corpusmill.config.base import Section


class ComputeSettings(Section):
    request_gpu: bool | None = None
    """Whether rules that run a network ask for a GPU. Unset: if `device` is `cuda`, or if it is
    `auto` and this machine or the profile offers one."""
    account: str | None = None
    """The SLURM account."""
    cpu_partition: str | None = None
    """The SLURM partition of jobs without a GPU."""
    gpu_partition: str | None = None
    """The SLURM partition of jobs with a GPU."""
    gpu_model: str | None = None
    """The GPU type to ask SLURM for, such as `a100`: letters, digits, `_` and `.`."""

    @field_validator("gpu_model")
    @classmethod
    def _as_the_plugin_takes_it(cls, model: str | None) -> str | None:
        """The plugin checks only when it submits a GPU job, which may be hours into a build."""
        if model and not re.fullmatch(r"[A-Za-z0-9_.]+", model):
            raise ValueError(
                f"Snakemake's SLURM plugin refuses {model!r}: it takes only letters, digits, `_` "
                "and `.`. Pick these GPUs with `gpu_partition`, or a `constraint` in the profile"
            )
        return model
