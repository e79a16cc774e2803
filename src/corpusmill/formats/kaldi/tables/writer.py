"""Writing tables: an archive, an archive with its index, or a file for each key."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import IO, Any, Self

from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK, shown
from corpusmill.formats.kaldi.tables.matrices import matrix_header, matrix_text
from corpusmill.formats.kaldi.tables.reader import by_key, read_pairs
from corpusmill.formats.kaldi.tables.specifiers import WriteSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, is_file

Buffer = bytes | bytearray | memoryview


class TableWriter(ExitStack):
    def __init__(self, streams: Streams, table: WriteSpecifier) -> None:
        super().__init__()
        self.binary = table.binary
        self.is_binary_archive = table.binary and table.archive is not None
        self.is_bare_archive = self.is_binary_archive and table.script is None
        """Binary, and with no index."""
        self.size = 0
        """Of the archive so far, in bytes."""
        self._streams, self._table = streams, table
        self._mark = BINARY_MARK if table.binary else b""
        self._script: IO[bytes] | None = None
        self._writing: Future[None] | None = None

    def __enter__(self) -> Self:
        archive, script = self._table.archive, self._table.script
        if archive is None:
            self._files = by_key(read_pairs(self._streams, script or ""), script or "")
            return self
        if script is not None and not is_file(archive):
            raise UserError(f"Only an archive in a file can have an index, and `{archive}` is not.")
        with ExitStack() as stack:
            if script is not None:
                self._script = stack.enter_context(self._streams.writing(script))
            self._archive = stack.enter_context(self._streams.writing(archive))
            self._thread = stack.enter_context(ThreadPoolExecutor(1))
            self.push(stack.pop_all())
        self.push(self._finish)
        return self

    def write(self, key: bytes, *parts: Buffer) -> int:
        """Write an object, and return its offset."""
        offset = self.size + len(key) + 1
        if self._table.archive is None:
            self._write_file(key, parts)
        else:
            self._index([key], [offset])
            self._wait()
            self._write(key + b" " + self._mark, *parts)
            self.size = offset + len(self._mark) + sum(map(len, parts))
        return offset

    def write_matrix(self, key: bytes, matrix: NDArray[Any]) -> int:
        """Write a float32 or float64 matrix, as `write` does."""
        if not self.binary:
            return self.write(key, matrix_text(matrix))
        rows, columns = matrix.shape
        header = matrix_header(rows, columns, b"DM" if matrix.itemsize == 8 else b"FM")
        return self.write(key, header, matrix.ravel().view("u1").data)

    def write_records(
        self, records: Buffer, keys: Callable[[], Sequence[bytes]], offsets: NDArray[Any]
    ) -> None:
        """Write a piece of a binary archive in another thread, while the next is made.

        The records must not change afterwards. `keys` are asked for only to make an index.
        """
        if self._script:
            self._index(keys(), (self.size + offsets).tolist())
        self._wait()
        self._writing = self._thread.submit(self._write, records)
        self.size += len(records)

    def write_through(self, records: Buffer) -> None:
        """Write a piece of a bare archive and hold nothing back, so that forks may take turns."""
        self._archive.write(records)
        self._archive.flush()

    def _index(self, keys: Sequence[bytes], offsets: Sequence[int]) -> None:
        if self._script:
            name = os.fsencode(self._table.archive or "")
            lines = [b"%b %b:%d\n" % (key, name, at) for key, at in zip(keys, offsets, strict=True)]
            self._script.write(b"".join(lines))

    def _write(self, *pieces: Buffer) -> None:
        self._archive.writelines(pieces)
        if self._table.flush:
            self._archive.flush()

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _finish(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._wait()

    def _write_file(self, key: bytes, pieces: Sequence[Buffer]) -> None:
        if key in self._files:
            with self._streams.writing(os.fsdecode(self._files[key])) as file:
                file.writelines([self._mark, *pieces])
        elif not self._table.permissive:
            raise UserError(f"{self._table.script} names no file for the key {shown(key)}.")
