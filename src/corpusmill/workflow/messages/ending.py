"""What a build says after its last job."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from corpusmill.outputs import is_working_file
from corpusmill.wording import count, first_few
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import Receipt

_MOST_WARNINGS = 12
_MOST_FAILURES = 5
_MOST_IN_A_FOLDER = 30
_CRASH = re.compile("^Fatal Python error: (.*)", re.MULTILINE)
_KILLED = "it was killed, perhaps for lack of memory or time. `--retries 2` asks for more."


def describe_work(receipts: Iterable[Receipt]) -> str:
    """Of the jobs that a build started."""
    reused = Counter(receipt.reused for receipt in receipts)
    kept = f": {count(reused[False], 'job')} ran, and {reused[True]:,} found their inputs unchanged"
    return f"Done{kept * bool(reused[True])}."


def describe_results(output_dir: Path, receipts: list[Receipt], warned: Iterable[str] = ()) -> str:
    """The outputs that users open, what was kept and rejected, and what needs attention."""
    lines = [f"The results are in {output_dir}", *_listing(output_dir, receipts)]
    # A later stage's tally of the same corpus includes the earlier one's.
    tallies = {r.tally.partition(": ")[0]: r.tally for r in receipts if r.tally}
    lines += tallies.values()
    if warnings := dict.fromkeys(chain(warned, *(receipt.warnings for receipt in receipts))):
        lines.append("Needs attention:\n  " + first_few(warnings, _MOST_WARNINGS, "\n  "))
    return "\n".join(lines)


def describe_failures(layout: Layout, receipts: list[Receipt]) -> str:
    failures = (
        f"Error: job {receipt.job} failed: {receipt.error or _how_it_died(layout.log(receipt.job))}"
        f"\n  Its log: {layout.log(receipt.job)}"
        for receipt in receipts
    )
    return first_few(failures, _MOST_FAILURES, "\n")


def _listing(output_dir: Path, receipts: list[Receipt]) -> list[str]:
    folders: dict[Path, set[str]] = defaultdict(set)
    for output in (output for receipt in receipts for output in receipt.outputs):
        if not is_working_file(output):
            slash = "/" if (output_dir / output).is_dir() else ""
            folders[Path(output).parent].add(f"{Path(output).name}{slash}")
    return [
        f"  {folder}/: {first_few(sorted(names), _MOST_IN_A_FOLDER)}"
        for folder, names in sorted(folders.items())
    ]


def _how_it_died(log: Path) -> str:
    """A job that left no error either crashed, which its log shows, or was killed."""
    crash = log.exists() and _CRASH.search(log.read_text("utf-8", errors="replace"))
    return f"it crashed in a library ({crash[1]})." if crash else _KILLED
