"""Remembering what a scan learned from each file, for as long as the file is unchanged."""

import errno
import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from corpusmill import __version__
from corpusmill.files import files_under, read_json, write_bytes
from corpusmill.hashing import digest, file_digest
from corpusmill.parallel import ordered_map, processes

_FACTS_VERSION = 5  # Raise it when a reader would learn something else from the same file.
WORKERS = min(8, os.cpu_count() or 1)
_FILES_PER_THREAD_TASK = 16
_FILES_PER_PROCESS_TASK = 256
_FILES_WORTH_PROCESSES = 2000
_FILES_WORTH_A_NOTICE = 5000
_FAULTS_OF_THE_MACHINE = {errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE}


class ScanCache:
    """Facts about files, kept in `file` between runs; with None, only for this run."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._stored: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        self.has_failed = False
        """Whether a file could not be read, which may not happen again."""
        if file:
            with suppress(FileNotFoundError, ValueError):  # A lost cache costs only time.
                self._stored = read_json(file)

    def fact(self, kind: str, path: str, learn: Callable[[str], Any]) -> Any:
        """`learn(path)`, which must be plain JSON. `kind` names it and any setting it needs."""
        fact = self.facts(kind, [path], learn)[path]
        if isinstance(fact, OSError):
            raise fact
        return fact

    def facts(self, kind: str, paths: Iterable[str], learn: Callable[[str], Any]) -> dict[str, Any]:
        """The `fact` of each path, or the OSError that it raised. `learn` must be picklable."""
        facts: dict[str, Any] = {}
        unknown: list[tuple[str, str]] = []
        for path in paths:
            try:
                key = _key(kind, path)
            except OSError as error:
                facts[path] = error
                continue
            fact = self._stored.get(key, self._used.get(key))
            if fact is None:
                unknown.append((path, key))
            else:
                facts[path] = self._used[key] = fact

        if len(unknown) > _FILES_WORTH_A_NOTICE:
            print(f"Reading {len(unknown):,} files that are new or changed.", file=sys.stderr)
        learned = _learn_all(learn, [path for path, _ in unknown])
        for (path, key), fact in zip(unknown, learned, strict=True):
            facts[path] = fact
            if isinstance(fact, OSError):
                self.has_failed = True
            else:
                self._used[key] = fact
        return facts

    def content_digest(self, path: Path) -> str:
        """A digest of a file, or of the names and contents of a folder's files."""
        parts = [
            (str(file.relative_to(path)), self.fact("digest", str(file), file_digest))
            for file in files_under(path)
        ]
        return digest(json.dumps(parts).encode())

    def save(self) -> None:
        if self._file and self._used.keys() != self._stored.keys():
            write_bytes(self._file, json.dumps(self._used).encode())


def _learn_all(learn: Callable[[str], Any], paths: list[str]) -> Iterator[Any]:
    are_many = len(paths) > _FILES_WORTH_PROCESSES
    size = _FILES_PER_PROCESS_TASK if are_many else _FILES_PER_THREAD_TASK
    tasks = [paths[start : start + size] for start in range(0, len(paths), size)]
    pool, workers = processes if are_many else ThreadPoolExecutor, min(WORKERS, len(tasks))
    return chain.from_iterable(ordered_map(partial(_learn_some, learn), tasks, workers, pool))


def _learn_some(learn: Callable[[str], Any], paths: list[str]) -> list[Any]:
    facts = []
    for path in paths:
        try:
            facts.append(learn(path))
        except OSError as error:
            if error.errno in _FAULTS_OF_THE_MACHINE:
                raise
            facts.append(error)
    return facts


def _key(kind: str, path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path per file slows a large scan
    except ValueError as error:
        raise OSError(errno.ENOENT, "Not a file name", path) from error
    if not stat.S_ISREG(status.st_mode):  # Reading a pipe would never end.
        raise OSError(errno.EINVAL, "Not a regular file", path)
    # The change time catches a replacement that keeps the size and the modification time.
    state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return f"{__version__} {_FACTS_VERSION} {kind} {state} {path}"
