"""What a build says as it opens and as it ends."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planner import Planner
from corpusmill.workflow.receipts import Receipt

_WORKING_FILE = re.compile(r"\w+/[^/]+/shards/|speech/training/|text/counts/|text/mlm/items/")
_KILLED = "it was killed, perhaps for lack of memory or time. `--retries 2` asks for more."


def describe_plan(planner: Planner) -> list[str]:
    """Each corpus's size, and the disk that each target will take."""
    lines = []
    for name, scan in planner.scans.items():
        hours = sum(shard.hours for shard in planner.shards[name])
        length = f"{hours:.1f} h" if hours >= 1 else f"{60 * hours:.1f} min"
        speakers = len({utterance.speaker for utterance in scan.utterances})
        lines.append(
            f"Speech corpus {name}: {_count(len(scan.utterances), 'utterance')}, {length}, "
            f"{_count(speakers, 'speaker')}, {_count(len(planner.shards[name]), 'shard')}, "
            f"{len(scan.rejections):,} rejected so far"
        )
    for name, shards in planner.text_shards.items():
        size = _megabytes(sum(shard.size_bytes for shard in shards) / 1e6)
        lines.append(f"Text corpus {name}: {size}, {_count(len(shards), 'shard')}")
    disk_mb: dict[str, float] = defaultdict(float)
    for job in planner.jobs:
        disk_mb[job.spec.stage.target] += job.cost.disk_mb
    estimates = (f"{target} {_megabytes(mb)}" for target, mb in disk_mb.items())
    return [*lines, f"Estimated disk use: {', '.join(estimates)}"]


def describe_orphans(orphans: list[Receipt]) -> str:
    rules = Counter(receipt.job.partition("/")[0] for receipt in orphans)
    listed = ", ".join(f"{rule} ({count:,})" for rule, count in rules.items())
    return f"To be removed, as the config no longer has them: the outputs of {listed}"


def describe_results(output_dir: Path, receipts: list[Receipt]) -> str:
    """The outputs that users open, folder by folder."""
    folders: dict[Path, set[str]] = defaultdict(set)
    for receipt in receipts:
        for output in map(Path, receipt.outputs if receipt.digest else ()):
            if not _WORKING_FILE.match(str(output)):
                slash = "/" if (output_dir / output).is_dir() else ""
                folders[output.parent].add(f"{output.name}{slash}")
    rows = (f"  {folder}/: {', '.join(sorted(names))}" for folder, names in sorted(folders.items()))
    return "\n".join([f"Done. The results are in {output_dir}", *rows])


def describe_failures(layout: Layout, receipts: list[Receipt]) -> str:
    return "\n".join(
        f"Error: job {receipt.job} failed: {receipt.error or _KILLED}\n"
        f"  Its log: {layout.log(receipt.job)}"
        for receipt in receipts
        if not receipt.digest
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _megabytes(mb: float) -> str:
    return f"{mb / 1000:,.1f} GB" if mb >= 1000 else f"{max(mb, 0.1):.1f} MB"
