"""What jobs that are no longer planned have left in `output_dir`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.files import remove
from corpusmill.workflow.plan import Plan
from corpusmill.workflow.receipts import Receipt, all_receipts

_SHARD = re.compile("/[0-9a-f]{16}")


def find_orphans(plan: Plan, config_file: Path, rerun: Iterable[str] = ()) -> list[Receipt]:
    """The unplanned jobs from which no output was made that will outlast the jobs in `rerun`.

    Until its index is rebuilt, a stale `egs.scp` still points into the old shards.
    """
    planned = {job.spec.name for job in plan.jobs}
    fresh = {job.spec.name for job in plan.jobs if not job.stale}
    receipts = {r.job: r for r in all_receipts(plan.layout, without=fresh.union(rerun))}
    sharded = {_SHARD.sub("", name) for name in planned}

    def is_abandoned(receipt: Receipt) -> bool:
        # Two configs in one folder share `output_dir`, and neither may erase the other's targets.
        maker = Path(receipt.config_file)
        is_ours = maker == config_file or _SHARD.sub("", receipt.job) in sharded
        return receipt.job not in planned and (is_ours or not maker.exists())

    orphans = {name: receipt for name, receipt in receipts.items() if is_abandoned(receipt)}
    kept = [receipt for name, receipt in receipts.items() if name not in orphans]
    for receipt in kept:
        kept += [orphans.pop(name) for name in receipt.after if name in orphans]
    return list(orphans.values())


def remove_orphans(plan: Plan, orphans: list[Receipt]) -> None:
    """Remove their outputs and records, except what the config now reads."""
    layout = plan.layout
    inputs = folders_of_inputs(plan.config)
    for receipt in orphans:
        outputs = [layout.output_dir / output for output in receipt.outputs]
        own = [layout.spec(receipt.job), layout.log(receipt.job), layout.receipt(receipt.job)]
        for path in outputs + own:
            if path not in inputs:
                _prune(path, layout.output_dir)
    for records in layout.records("*").parent.glob("*"):
        if records.stem not in plan.records:
            records.unlink()


def folders_of_inputs(config: Config) -> dict[Path, Path]:
    """Each path that the config reads and each folder above it, mapped to that path."""
    paths = _absolute_paths(config.model_dump(mode="json", exclude={"output_dir"}))
    return {holder: path for path in paths for holder in (path, *path.parents)}


def _absolute_paths(setting: object) -> Iterator[Path]:
    if isinstance(setting, dict):
        for value in setting.values():
            yield from _absolute_paths(value)
    elif isinstance(setting, str) and Path(setting).is_absolute():
        yield Path(setting)


def _prune(path: Path, root: Path) -> None:
    """Remove `path`, and the folders that this leaves empty."""
    remove(path)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
