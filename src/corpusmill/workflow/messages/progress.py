"""How far a long job has come. It says so in its log, where the build's own progress reads it."""

import logging
import os
import sys
from contextlib import suppress

from corpusmill.wording import duration

log = logging.getLogger(__name__)

_MARK = "Progress: "
_TAIL_BYTES = 300


def report_progress(share: float, left_s: float, detail: str) -> None:
    line = f"{_MARK}{share:.0%}, {detail}, {duration(left_s)} left"
    log.info("%s", line)
    print(line, file=sys.stderr)


def last_progress(log_file: str) -> str:
    with suppress(OSError), open(log_file, "rb") as file:  # noqa: PTH123
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        _, mark, rest = file.read().decode(errors="replace").rpartition(_MARK)
        return rest.partition("\n")[0] if mark else ""
    return ""
