"""Readying `output_dir` for a build: the lock, the clean-up, the provenance and the specs."""

import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

import filelock

from corpusmill.errors import UserError
from corpusmill.files import remove, write_bytes, write_json
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.plan import Plan
from corpusmill.workflow.receipts import all_receipts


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


def prepare_output_dir(plan: Plan) -> None:
    layout = plan.layout
    remove(layout.scratch)
    _remove_orphans(plan)
    for name, content in plan.records.items():
        if not layout.records(name).exists():
            write_bytes(layout.records(name), content)
    write_bytes(layout.plan, plan.to_json())
    packages = {package.name: package.version for package in distributions()}
    write_json(
        layout.provenance / "build.json",
        {
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "config": plan.config.model_dump(mode="json"),
            "python": platform.python_version(),
            "platform": platform.platform(),
            "packages": dict(sorted(packages.items())),
        },
    )


def issue_specs(plan: Plan) -> None:
    """Write the spec of each stale job. Snakemake then reruns it, as its input is new."""
    stale = set(plan.stale)
    for job in plan.jobs:
        if job.spec.name in stale:
            write_bytes(plan.layout.spec(job.spec.name), job.spec.to_json())


def _remove_orphans(plan: Plan) -> None:
    layout = plan.layout
    planned = {job.spec.name for job in plan.jobs}
    for receipt in all_receipts(layout):
        if receipt.job not in planned:
            outputs = [layout.output_dir / output for output in receipt.outputs]
            own = [layout.spec(receipt.job), layout.log(receipt.job), layout.receipt(receipt.job)]
            for path in outputs + own:
                _prune(path, layout.output_dir)


def _prune(path: Path, root: Path) -> None:
    """Remove `path`, and the folders that this leaves empty."""
    remove(path)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
