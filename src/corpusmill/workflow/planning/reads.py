"""The files that a reader declares, by which a later run tells whether its result still holds."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.files import DATE_SLACK_S

Status = os.stat_result | OSError | ValueError
UNSURE = 0
"""A state that no files have, so that whatever is stored with it is done again."""


@dataclass
class Reads:
    states: dict[str, int] = field(default_factory=dict)
    is_sure: bool = True

    @property
    def paths(self) -> bytes:
        return os.fsencode("\0".join(self.states))

    @property
    def state(self) -> int:
        return hash(tuple(self.states.values())) if self.is_sure else UNSURE


_current: ContextVar[Reads | None] = ContextVar("reads", default=None)


@contextmanager
def recording_reads() -> Iterator[Reads]:
    token = _current.set(reads := Reads())
    try:
        yield reads
    finally:
        _current.reset(token)


def declare(path: str | Path) -> Status:
    """Say that the result depends on this file, or on its absence. Call it before reading."""
    name = os.fspath(path)
    status = _status(name)
    if (reads := _current.get()) and "\0" not in name:
        reads.states.setdefault(name, state_of(name, status))
        reads.is_sure &= not is_recent(name, status)
    return status


def declare_listing(folder: str | Path) -> None:
    """Say that the result depends on the names in this folder."""
    declare(f"{folder}/")


def declare_failure() -> None:
    """Say that a read has failed in a way that may pass."""
    if reads := _current.get():
        reads.is_sure = False


def exists(path: str | Path) -> bool:
    return isinstance(declare(path), os.stat_result)


def is_file(path: str | Path) -> bool:
    return isinstance(status := declare(path), os.stat_result) and stat.S_ISREG(status.st_mode)


def is_folder(path: str | Path) -> bool:
    return isinstance(status := declare(path), os.stat_result) and stat.S_ISDIR(status.st_mode)


def glob(folder: Path, pattern: str) -> list[Path]:
    """Sorted. It declares every folder that it looks into."""
    first, _, rest = pattern.partition("/")
    declare_listing(folder)
    found = sorted(folder.glob(first))
    return (
        [path for one in filter(Path.is_dir, found) for path in glob(one, rest)] if rest else found
    )


def present_state(paths: bytes) -> int:
    """What `Reads.state` would be now."""
    names = os.fsdecode(paths).split("\0") if paths else []
    return hash(tuple([state_of(name, _status(name)) for name in names]))


def state_of(name: str, status: Status) -> int:
    """The change time shows an edit that keeps the date, and the inode two swapped folders."""
    if isinstance(status, Exception):
        return getattr(status, "errno", None) or 0
    if not _has_dates(name, status):
        return hash((status.st_mode, status.st_ino))
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def is_recent(name: str, status: Status) -> bool:
    """A file that has just changed could change again, and keep its dates."""
    has_dates = isinstance(status, os.stat_result) and _has_dates(name, status)
    return has_dates and status.st_ctime > time.time() - DATE_SLACK_S  # type: ignore[union-attr]


def _has_dates(name: str, status: os.stat_result) -> bool:
    """A folder's dates follow its list of names, which matters only to whoever read that list."""
    return not stat.S_ISDIR(status.st_mode) or name.endswith("/")


def _status(name: str) -> Status:
    try:
        return os.stat(name)  # noqa: PTH116 - a Path for each file slows a large scan
    except (OSError, ValueError) as error:
        return error
