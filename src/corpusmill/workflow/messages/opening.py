"""What a build says before its first job."""

import difflib
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from corpusmill.stages import TARGETS
from corpusmill.wording import size
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.receipts.receipt import Receipt


def describe_disk_use(jobs: list[Job]) -> str | None:
    jobs = [job for job in jobs if job.cost.disk_mb]
    return f"Estimated disk use: {_disk_by_target(jobs)}" if jobs else None


def describe_orphans(orphans: list[Receipt]) -> str:
    rules = Counter(receipt.job.partition("/")[0] for receipt in orphans)
    listed = ", ".join(f"{rule} ({number:,})" for rule, number in rules.items())
    return f"To be removed, as the config no longer has them: the outputs of {listed}"


def disk_warning(jobs: list[Job], receipts: dict[str, Receipt], output_dir: Path) -> str | None:
    """A warning and not a refusal, because an estimate can be too high."""
    replaced_mb = sum(receipts[job.name].disk_mb for job in jobs if job.name in receipts)
    needed_mb = sum(job.cost.disk_mb for job in jobs) - replaced_mb
    folder = next(filter(Path.exists, (output_dir, *output_dir.parents)))
    free_mb = shutil.disk_usage(folder).free / 1e6
    if needed_mb <= free_mb:
        return None
    return (
        f"Warning: this build needs about {size(1e6 * needed_mb)} more of disk "
        f"({_disk_by_target(jobs)}), and {folder} has {size(1e6 * free_mb)} free. "
        "Free some space, name fewer targets, or choose another `output_dir`."
    )


def _disk_by_target(jobs: list[Job]) -> str:
    disk_mb: dict[str, float] = defaultdict(float)
    for job in jobs:
        disk_mb[job.stage.target] += job.cost.disk_mb
    return ", ".join(f"{target} {size(1e6 * mb)}" for target, mb in disk_mb.items())


def suggest_target(name: str) -> str:
    nearest = difflib.get_close_matches(name.lower(), TARGETS, n=1)
    hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
    known = f"The targets are {', '.join(TARGETS)}."
    return f"`{name}` is no target, and no result of this config.{hint} {known}"
