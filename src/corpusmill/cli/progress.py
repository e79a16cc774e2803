"""A build's progress by stage, read from the receipts that its jobs leave."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from rich import progress as bars
from rich.console import Console

from corpusmill.wording import count
from corpusmill.workflow.messages.progress import NOT_REPORTED, Reported, last_progress
from corpusmill.workflow.receipts.receipt import read_receipt

_QUIET_S = 60  # In a log file, a long stage gets a line this often.
_MOST_OF_THE_TIME_POLLING = 0.05


@dataclass
class _Job:
    target: str
    rule: str
    seconds: float
    receipt: str
    run: str
    log: str
    last_seen: tuple[int, int] = (0, 0)
    """The receipt's inode and date when it was last read."""
    is_running: bool = False
    progress: Reported = NOT_REPORTED


class Progress:
    """On a terminal, a bar for each stage. Anywhere, a line as each stage ends."""

    def __init__(self) -> None:
        self._console = Console(
            stderr=True, soft_wrap=True, highlight=False, markup=False, emoji=False
        )
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[detail]}"),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._overall = self._bars.add_task("planning", total=None, detail="")
        self._waiting: dict[str, list[_Job]] = defaultdict(list)
        self._stages: dict[str, tuple[bars.TaskID, int]] = {}
        self._total_s = self._started = self._spoke = self._next_poll = 0.0

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def print(self, text: str) -> None:
        self._console.print(text)
        self._spoke = time.monotonic()

    def start(self, jobs: list[dict[str, Any]]) -> None:
        for job in jobs:
            self._waiting[job["target"]].append(_Job(**job))
        self._started, self._total_s = time.monotonic(), self._seconds_waiting()
        for target, own in self._waiting.items():
            self._stages[target] = self._bars.add_task(target, total=len(own), detail=""), len(own)

    def update(self, at_once: bool = False) -> None:
        """Less often where looking at the receipts is slow, as on a cluster's disks."""
        began = time.monotonic()
        if not self._waiting or (began < self._next_poll and not at_once):
            return
        for target in list(self._waiting):
            self._update_stage(target)
        done_s = self._total_s - self._seconds_waiting()
        self._bars.update(
            self._overall,
            description="all",
            total=self._total_s,
            completed=done_s,
            detail=self._time_left(),
        )
        if self._waiting and not self._console.is_terminal and began - self._spoke > _QUIET_S:
            stages = (
                f"{target} {self._share(target)}{self._within(target)}" for target in self._waiting
            )
            self.print(f"  {', '.join(stages)}; {self._time_left()}")
        self._next_poll = began + (time.monotonic() - began) / _MOST_OF_THE_TIME_POLLING

    def _update_stage(self, target: str) -> None:
        waiting = self._waiting[target] = [
            job for job in self._waiting[target] if not _is_done(job)
        ]
        for job in (job for job in waiting if job.is_running):
            job.progress = last_progress(job.log)
        bar, total = self._stages[target]
        running = ", ".join(dict.fromkeys(job.rule for job in waiting if job.is_running))
        self._bars.update(
            bar,
            completed=total - len(waiting),
            detail=f"{self._share(target)} {running}{self._within(target)}",
        )
        if not waiting:
            del self._waiting[target]
            self._bars.remove_task(bar)
            rest = f"; {self._time_left()}" if self._waiting else ""
            self.print(f"  {target}: {count(total, 'job')} done{rest}")

    def _share(self, target: str) -> str:
        total = self._stages[target][1]
        return f"{total - len(self._waiting[target]):,}/{total:,}"

    def _within(self, target: str) -> str:
        """How far a long job has come, if it says."""
        lines = (job.progress.line for job in self._waiting[target])
        return next((f" ({line})" for line in lines if line), "")

    def _seconds_waiting(self) -> float:
        jobs = (job for own in self._waiting.values() for job in own)
        return sum(job.seconds * (1 - job.progress.share) for job in jobs)

    def _time_left(self) -> str:
        """The estimates of the jobs to come, at the pace at which the finished ones went."""
        waiting_s = self._seconds_waiting()
        if (done_s := self._total_s - waiting_s) < 1e-6:
            return "time left not known yet"
        left_s = waiting_s * (time.monotonic() - self._started) / done_s
        if left_s < 100:
            return f"about {max(left_s, 1):.0f} s left"
        return (
            f"about {left_s / 60:.0f} min left"
            if left_s < 6000
            else f"about {left_s / 3600:.1f} h left"
        )


def _is_done(job: _Job) -> bool:
    path = Path(job.receipt)
    try:
        status = path.stat()
    except OSError:
        return False
    if (seen := (status.st_ino, status.st_mtime_ns)) == job.last_seen:
        return False
    job.last_seen, receipt = seen, read_receipt(path)
    if not receipt or receipt.run != job.run:
        return False
    job.is_running = not receipt.error
    return receipt.finished
