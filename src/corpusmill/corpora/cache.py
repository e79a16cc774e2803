"""Remembering what a scan learned from each file, for as long as the file is unchanged."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpusmill import __version__
from corpusmill.files import files_under, read_json, write_bytes
from corpusmill.hashing import digest, file_digest


class ScanCache:
    """Facts about files, kept in `file` between runs; with None, only for this run."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._stored: dict[str, Any] = read_json(file) if file and file.exists() else {}
        self._used: dict[str, Any] = {}

    def fact(self, kind: str, path: str, learn: Callable[[str], Any]) -> Any:
        """`learn(path)`, which must be plain JSON. `kind` names it and any setting it needs."""
        stat = os.stat(path)  # noqa: PTH116 - a Path per file slows a large scan
        # The change time catches a replacement that keeps the size and the modification time.
        key = f"{__version__} {kind} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {path}"
        if key not in self._used:
            self._used[key] = self._stored[key] if key in self._stored else learn(path)
        return self._used[key]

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
