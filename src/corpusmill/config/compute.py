"""What jobs ask of the machine. Nothing here changes a result or causes a rebuild."""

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
    """The GPU type to ask SLURM for, such as `a100`."""
