"""How Snakemake learns which jobs are stale: from a small file that each takes as an input.

A stale job's file says why, and is newer than its outputs. A fresh job takes its file as `ancient`,
like its other inputs, so no date can make it run. The files lie outside `output_dir`, to which a
dry-run writes nothing.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from corpusmill.files import DATE_SLACK_S
from corpusmill.workflow.layout import date_holder
from corpusmill.workflow.messages.dry_run import describe_call
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan


class Triggers:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._plan = folder, plan
        self.jobs = {self.path(job): job for job in plan.jobs}

    def path(self, job: Job) -> str:
        return f"{self._folder}/{job.name}.txt"

    def write(self, reasons: dict[str, str]) -> None:
        for folder in {name.rpartition("/")[0] for name in self.jobs}:
            Path(folder).mkdir(parents=True, exist_ok=True)
        root = self._plan.config.output_dir
        for path, job in self.jobs.items():
            reason = reasons.get(job.name)
            if reason or not os.path.exists(path):  # noqa: PTH110
                # Snakemake ignores a newer input whose content is the same, hence the time.
                lines = f"{datetime.now()}: {reason or 'up to date'}\n{describe_call(job)}\n"
                # ext4 waits for the disk when a file is emptied and written again.
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
                    file.truncate(file.write(lines.encode()))
            outputs = (f"{root}/{output}" for output in job.outputs.values())
            if reason and (dates := [date for _, date in _dates(outputs)]):
                os.utime(path, (time.time(), max(time.time(), max(dates) + DATE_SLACK_S)))

    def settle(self, jobs: list[Job]) -> None:
        """Date no input of these jobs in the future, or Snakemake would refuse their outputs."""
        read = {path for job in jobs for paths in job.inputs.values() for path in paths}
        for path, date in _dates(read.union(map(self.path, jobs))):
            if date > time.time():
                os.utime(path)


def _dates(outputs: Iterable[str]) -> Iterator[tuple[Path, float]]:
    """Of those that exist."""
    for path in map(date_holder, map(Path, filter(os.path.exists, outputs))):
        with suppress(OSError):
            yield path, path.stat().st_mtime
