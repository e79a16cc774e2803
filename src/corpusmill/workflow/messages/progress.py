"""How far a long job has come. It says so in its log, where the build's own progress reads it."""

import logging
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusmill.wording import duration

log = logging.getLogger(__name__)

_LINE = re.compile(r"Progress: ((\d+)%.*)\n")
_TAIL_BYTES = 300


class Reported(NamedTuple):
    line: str
    share: float


NOT_REPORTED = Reported("", 0)


def report_progress(share: float, left_s: float, detail: str) -> None:
    line = f"Progress: {share:.0%}, {detail}, {duration(left_s)} left"
    log.info("%s", line)
    print(line, file=sys.stderr)


def last_progress(log_file: str) -> Reported:
    with suppress(OSError, IndexError), Path(log_file).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        line, percent = _LINE.findall(file.read().decode(errors="replace"))[-1]
        return Reported(line, int(percent) / 100)
    return NOT_REPORTED
