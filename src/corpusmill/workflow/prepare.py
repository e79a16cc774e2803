"""Readying `output_dir` for a build: the lock, the plan and the provenance."""

import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

import filelock

from corpusmill.config.root import Config
from corpusmill.errors import UserError
from corpusmill.files import remove, write_bytes, write_json
from corpusmill.workflow.jobs import save_jobs
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.orphans import folders_of_inputs
from corpusmill.workflow.plan import Plan


def lock_output_dir(layout: Layout) -> filelock.BaseFileLock:
    """Take a lock that the system releases when this process ends, however it ends."""
    layout.provenance.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(layout.provenance / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise UserError(
            f"Another build is running in {layout.output_dir}. Wait for it, or stop it."
        ) from error
    return lock


def refuse_to_overwrite_inputs(config: Config, outputs: Iterable[Path]) -> None:
    inputs = folders_of_inputs(config)
    # A corpus may hold `output_dir`, which its scan leaves out.
    inner = [path for path in set(inputs.values()) if path.parent.is_relative_to(config.output_dir)]
    for output in outputs:
        if read := inputs.get(output) or next(filter(output.is_relative_to, inner), None):
            raise UserError(
                f"The config reads {read}, which this build would overwrite. "
                "Copy it out of `output_dir`, or choose another `output_dir`."
            )


def prepare_output_dir(plan: Plan, config_file: Path) -> None:
    layout = plan.layout
    remove(layout.scratch)
    for name, content in plan.records.items():
        if not layout.records(name).exists():
            write_bytes(layout.records(name), content)
    save_jobs(layout.plan, plan.jobs)
    packages = {package.name: package.version for package in distributions() if package.name}
    provenance = {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config_file": str(config_file),
        "config": plan.config.model_dump(mode="json"),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": dict(sorted(packages.items())),
    }
    write_json(layout.build, provenance)
