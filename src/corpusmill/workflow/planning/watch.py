"""Noting every file and folder that some work looks at, to tell later whether any has changed.

Readers open manifests, try places for audio and follow links in many ways. So their looks are
noted where they all pass, in `os` and `open`, and no reader has to declare what it depends on.
"""

import os
import stat
import sys
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from itertools import islice
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

Way = Literal["stat", "lstat", "read"]
Found = os.stat_result | OSError | ValueError

_stat, _lstat, _access = os.stat, os.lstat, os.access
_READING_EVENTS = frozenset({"open", "os.listdir", "os.scandir"})
_PATHS_IN_A_BATCH = 10_000
_current = SimpleNamespace(watch=None)


class Looks(NamedTuple):
    """A batch of paths, packed, and the state in which each was found."""

    way: Way
    paths: bytes
    states: bytes

    def still_hold(self) -> bool:
        way, paths = self.way, self.paths.split(b"\0")
        return array("q", [_state(way, _look(way, path)) for path in paths]) == array(
            "q", self.states
        )


class Watch:
    def __init__(self) -> None:
        self._seen: dict[Way, dict[str, int]] = {"stat": {}, "lstat": {}, "read": {}}
        self.newest_s = 0.0
        """When the last of the files and folders changed."""

    def note(self, way: Way, path: object, found: Found | None = None) -> None:
        """Only the first look counts, so that a change during the work is noticed too."""
        if not isinstance(path, (str, bytes, os.PathLike)):
            return  # A file that is open already.
        name, seen = path if isinstance(path, str) else os.fsdecode(path), self._seen[way]
        if name in seen or "\0" in name:  # No file can have a NUL in its name.
            return
        found = found or _look(way, name)
        state = _state(way, found)
        if way != "read" or self._seen["stat"].get(name) != state:
            seen[name] = state
        if isinstance(found, os.stat_result) and _has_dates(way, found):
            self.newest_s = max(self.newest_s, found.st_ctime)

    def looks(self) -> Iterator[Looks]:
        for way, seen in self._seen.items():
            items = iter(seen.items())
            while batch := dict(islice(items, _PATHS_IN_A_BATCH)):
                yield Looks(
                    way, os.fsencode("\0".join(batch)), array("q", batch.values()).tobytes()
                )


@contextmanager
def watching() -> Iterator[Watch]:
    """In all threads. What a library opens from C is seen only if Python has looked at it too."""
    _listen()
    _current.watch = watch = Watch()
    # These raise no audit event. `os.path` and `pathlib` call them.
    vars(os).update({f.__name__: _noting(f, watch) for f in (_stat, _lstat, _access)})
    try:
        yield watch
    finally:
        _stop()


def _stop() -> None:
    vars(os).update(stat=_stat, lstat=_lstat, access=_access)
    _current.watch = None


def _look(way: Way, path: str | bytes) -> Found:
    try:
        return _lstat(path) if way == "lstat" else _stat(path)
    except (OSError, ValueError) as error:
        return error


def _state(way: Way, found: Found) -> int:
    if isinstance(found, Exception):
        return getattr(found, "errno", None) or 0
    if not _has_dates(way, found):
        return hash((found.st_mode, found.st_ino))
    return hash((found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))


def _has_dates(way: Way, found: os.stat_result) -> bool:
    """A folder's dates follow its list of names, which matters only to whoever read that list."""
    return way == "read" or not stat.S_ISDIR(found.st_mode)


def _noting(function: Callable[..., Any], watch: Watch) -> Callable[..., Any]:
    @wraps(function)
    def look(path: Any, *arguments: Any, **options: Any) -> Any:
        way: Way = (
            "lstat" if function is _lstat or options.get("follow_symlinks") is False else "stat"
        )
        if function is _access:
            watch.note(way, path)
            return function(path, *arguments, **options)
        try:
            found = function(path, *arguments, **options)
        except OSError as error:
            watch.note(way, path, error)
            raise
        watch.note(way, path, found)
        return found

    return look


@cache
def _listen() -> None:
    # A hook cannot be removed, and outlasts the module's names at the exit.
    current = _current

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if current.watch and event in _READING_EVENTS:
            current.watch.note("read", arguments[0])

    sys.addaudithook(hear)
    os.register_at_fork(after_in_child=_stop)  # What a worker noted would never come back.
