"""Readying `output_dir` for a build: the lock, the clean-up and the provenance."""

import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

import filelock

from corpusmill.config.root import Config
from corpusmill.errors import UserError
from corpusmill.files import remove, write_bytes, write_json
from corpusmill.workflow.jobs import save_jobs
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


def refuse_to_overwrite_inputs(config: Config, outputs: Iterable[Path]) -> None:
    inputs = _folders_of_inputs(config)
    for output in outputs:
        if output in inputs:
            raise UserError(
                f"The config reads {inputs[output]}, which this build would overwrite. "
                "Copy it out of `output_dir`, or choose another `output_dir`."
            )


def prepare_output_dir(plan: Plan, config_file: Path) -> None:
    layout = plan.layout
    remove(layout.scratch)
    _remove_orphans(plan, config_file)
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


def _remove_orphans(plan: Plan, config_file: Path) -> None:
    """Remove what jobs that are no longer planned left, unless it still has a use."""
    layout = plan.layout
    planned = {job.spec.name for job in plan.jobs}
    inputs = _folders_of_inputs(plan.config)
    for receipt in all_receipts(layout):
        maker = Path(receipt.config_file)
        # Two configs in one folder share the default output_dir; neither may erase the other's.
        if receipt.job in planned or (maker != config_file and maker.exists()):
            continue
        outputs = [layout.output_dir / output for output in receipt.outputs]
        own = [layout.spec(receipt.job), layout.log(receipt.job), layout.receipt(receipt.job)]
        for path in outputs + own:
            if path not in inputs:
                _prune(path, layout.output_dir)
    for records in layout.records("*").parent.glob("*"):
        if records.stem not in plan.records:
            records.unlink()


def _prune(path: Path, root: Path) -> None:
    """Remove `path`, and the folders that this leaves empty."""
    remove(path)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def _folders_of_inputs(config: Config) -> dict[Path, Path]:
    """Each path that the config reads and each folder above it, mapped to that path."""
    paths = _absolute_paths(config.model_dump(mode="json", exclude={"output_dir"}))
    return {holder: path for path in paths for holder in (path, *path.parents)}


def _absolute_paths(setting: object) -> Iterator[Path]:
    if isinstance(setting, dict):
        for value in setting.values():
            yield from _absolute_paths(value)
    elif isinstance(setting, str) and Path(setting).is_absolute():
        yield Path(setting)
