"""What planning remembers between runs, so that its time follows what has changed.

It is one SQLite file under `.snakemake/`, and losing it costs only time. A fact is learned from one
file, such as a recording's digest. A result is computed from its key and from the files that the
computation declares (`reads.py`), and may have rows, which are fetched one by one.
"""

import errno
import json
import os
import sqlite3
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import corpusmill
from corpusmill.files import files_under
from corpusmill.hashing import digest, file_digest
from corpusmill.runtime.forks import forked_map
from corpusmill.runtime.parallel import ordered_map
from corpusmill.workflow.planning import reads

Work = Callable[[], tuple[Any, Sequence[bytes]]]
"""Gives a result as plain JSON, and its rows."""

_FACTS_VERSION = 9  # Raise it when a reader would learn something else from the same file.
_WORKERS = min(8, os.cpu_count() or 1)
_FILES_PER_TASK = 16
_TASKS_WORTH_FORKS = 16
_PATH_BYTES_WORTH_FORKS = 1_000_000
_PATIENCE_S = 60
_FAULTS_OF_THE_MACHINE = {errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE}
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS facts (path, kind, state, value, PRIMARY KEY (path, kind)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, value, state, paths);
CREATE TABLE IF NOT EXISTS rows (key, number, value, PRIMARY KEY (key, number)) WITHOUT ROWID;
"""


class ScanCache:
    """With no `file`, it lasts only for this run."""

    def __init__(self, file: Path | None = None) -> None:
        self._file, self._connections = file, dict[int, sqlite3.Connection]()
        self._new_facts: dict[tuple[bytes, str], tuple[int, str]] = {}
        self._used: set[str] = set()
        stored = self._database.execute("SELECT key, value, state, paths FROM results").fetchall()
        are_many = sum(len(paths) for *_, paths in stored) > _PATH_BYTES_WORTH_FORKS
        states = forked_map(reads.present_state, [row[3] for row in stored], _WORKERS * are_many)
        self._keys = {row[0] for row in stored}
        self._results = {r[0]: r[1] for r, now in zip(stored, states, strict=True) if r[2] == now}

    def fact(self, kind: str, path: str, learn: Callable[[str], Any]) -> Any:
        """`learn(path)`, which must be plain JSON. `kind` names it and any setting it needs."""
        fact = self.facts(kind, [path], learn)[path]
        if isinstance(fact, OSError):
            raise fact
        return fact

    def facts(self, kind: str, paths: Iterable[str], learn: Callable[[str], Any]) -> dict[str, Any]:
        """The `fact` of each path, or the OSError that it raised. It declares them all."""
        kind, facts, unknown = f"{_FACTS_VERSION} {kind}", dict[str, Any](), dict[str, int]()
        for path in paths:
            status = reads.declare(path)
            if not isinstance(status, os.stat_result):
                facts[path] = status if isinstance(status, OSError) else FileNotFoundError(path)
            elif not stat.S_ISREG(status.st_mode):  # Reading a pipe would never end.
                facts[path] = OSError(errno.EINVAL, "Not a regular file", path)
            elif (known := self._fact(path, kind))[0] == (state := reads.state_of(path, status)):
                facts[path] = json.loads(known[1])
            else:
                unknown[path] = reads.UNSURE if reads.is_recent(path, status) else state
        for path, fact in zip(unknown, _learn_all(learn, [*unknown]), strict=True):
            facts[path] = fact
            if isinstance(fact, OSError):
                reads.declare_failure()
            else:
                self._new_facts[os.fsencode(path), kind] = unknown[path], json.dumps(fact)
        return facts

    def content_digest(self, path: Path) -> str:
        """A digest of a file, or of the names and contents of a folder's files."""
        parts = [
            (str(file.relative_to(path)), self.fact("digest", str(file), file_digest))
            for file in files_under(path)
        ]
        return digest(json.dumps(parts).encode())

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        """`compute()`, which is plain JSON and depends only on `key` and what it declares."""
        if key not in self._results:
            self.compute({key: lambda: (compute(), ())})
        return self.result(key)

    def result(self, key: str) -> Any:
        """None if there is none, or if a file that it was computed from has changed."""
        self._used.add(key)
        return json.loads(self._results.get(key, "null"))

    def compute(self, work: dict[str, Work]) -> None:
        """Store the result of each, under its key. Many are spread over the cores."""

        def run(key: str) -> tuple[Any, ...]:
            with reads.recording_reads() as read:
                value, rows = work[key]()
            facts, self._new_facts = self._new_facts, {}  # A fork must hand them back.
            return (key, json.dumps(value), read.state, read.paths), rows, facts

        done = forked_map(run, [*work], _WORKERS * (len(work) >= _TASKS_WORTH_FORKS))
        with self._database as database:
            for result, rows, facts in done:
                self._results[result[0]] = result[1]
                self._new_facts |= facts
                database.execute("REPLACE INTO results VALUES (?, ?, ?, ?)", result)
                database.execute("DELETE FROM rows WHERE key = ?", result[:1])
                numbered = ((result[0], *row) for row in enumerate(rows))
                database.executemany("INSERT INTO rows VALUES (?, ?, ?)", numbered)
            self._save_facts()

    def row(self, key: str, number: int) -> bytes:
        """Empty if another run has removed it since."""
        query = "SELECT value FROM rows WHERE key = ? AND number = ?"
        return (self._database.execute(query, (key, number)).fetchone() or [b""])[0]

    def forget(self, *keys: str) -> None:
        with self._database as database:
            for table in ("results", "rows"):
                database.executemany(f"DELETE FROM {table} WHERE key = ?", zip(keys))

    def save(self) -> None:
        """Keep the new facts, and forget the results that this run had no use for."""
        self._save_facts()
        self.forget(*self._keys - self._used)

    @property
    def _database(self) -> sqlite3.Connection:
        """A fork must not share its parent's connection to a file."""
        owner = os.getpid() if self._file else 0
        if owner not in self._connections:
            made = sqlite3.connect(
                self._file or ":memory:", timeout=_PATIENCE_S, check_same_thread=False
            )
            self._connections[owner] = made.executescript(_SCHEMA).connection
        return self._connections[owner]

    def _fact(self, path: str, kind: str) -> tuple[int | None, str]:
        key = os.fsencode(path), kind
        query = "SELECT state, value FROM facts WHERE path = ? AND kind = ?"
        return (
            self._new_facts.get(key) or self._database.execute(query, key).fetchone() or (None, "")
        )

    def _save_facts(self) -> None:
        rows = (key + fact for key, fact in self._new_facts.items())
        self._database.executemany("REPLACE INTO facts VALUES (?, ?, ?, ?)", rows)
        self._new_facts = {}


def key_of(*inputs: object) -> str:
    """For a result that depends on these values and on the installed code."""
    return digest(json.dumps([_software(), inputs], default=repr, skipkeys=True).encode())


@cache
def _software() -> str:
    code = [*Path(corpusmill.__file__).parent.rglob("*.py"), Path(sysconfig.get_path("purelib"))]
    return digest(f"{sys.version} {sorted(path.stat().st_ctime_ns for path in code)}".encode())


def _learn_all(learn: Callable[[str], Any], paths: list[str]) -> list[Any]:
    def attempt(path: str) -> Any:
        try:
            return learn(path)
        except OSError as error:
            if error.errno in _FAULTS_OF_THE_MACHINE:
                raise
            return error

    tasks = [paths[at : at + _FILES_PER_TASK] for at in range(0, len(paths), _FILES_PER_TASK)]
    done = ordered_map(lambda task: [*map(attempt, task)], tasks, min(_WORKERS, len(tasks)))
    return [fact for facts in done for fact in facts]
