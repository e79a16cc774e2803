"""Reading tables: archives of `key object` records, and script files of `key location` lines."""

import logging
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.tables.cursor import (
    BARE_RETURNS,
    BINARY_MARK,
    Cursor,
    FormatError,
    shown,
)
from corpusmill.formats.kaldi.tables.specifiers import Location, ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, describe

T = TypeVar("T")
Read = Callable[[Cursor, bool], T]
"""Reads one object, told whether it is binary."""

_KEY = re.compile(rb"[!-\xff]+")
_RANGE = re.compile(r"([0-9]{1,10}):([0-9]{1,10})")
_ROW_TOLERANCE = 3  # Kaldi lets a range overshoot, because segment times are rounded.

log = logging.getLogger(__name__)


def read_table(
    streams: Streams, table: ReadSpecifier, read: Read[T], wanted: Callable[[bytes], bool] = bool
) -> Generator[tuple[bytes, T], None, None]:
    """The records in order: all of them, or those whose keys are `wanted`."""
    if table.is_script:
        with Fetcher(streams, read, table.permissive) as fetcher:
            for key, location in read_script(streams, table.name):
                if wanted(key) and (value := fetcher.fetch(key, location)) is not None:
                    yield key, value
        return
    with open_archive(streams, table) as cursor:
        while not cursor.at_end():
            key, value = read_record(cursor, read)
            if wanted(key):
                yield key, value


@contextmanager
def open_archive(streams: Streams, table: ReadSpecifier) -> Iterator[Cursor]:
    """Errors inside the block gain the archive's name, or only end it if it is permissive."""
    location = Location.parse(table.name)
    opened = False
    try:
        with streams.reading(location.name) as stream:
            cursor, opened = Cursor(stream), True
            try:
                cursor.seek(location.offset)
                if cursor.peek(2) == b"\x1f\x8b":
                    raise FormatError(f"it is gzipped; read it as 'ark:gunzip -c {table.name} |'")
                cursor.skip(BOM_UTF8)
                yield cursor
            except FormatError as error:
                raise FormatError(f"Cannot read {describe(table.name)}: {error}.") from error
    except FormatError as error:
        if not (table.permissive and opened):
            raise
        log.warning("%s Going on without the rest, as the option p allows.", error)


def read_record(cursor: Cursor, read: Read[T]) -> tuple[bytes, T]:
    start = cursor.offset
    key = None
    try:
        if not _KEY.fullmatch(word := cursor.word()):
            raise FormatError(f"expected a key, not {shown(word[:40])}")
        key = word
        return key, read(cursor, cursor.skip(BINARY_MARK))
    except FormatError as error:
        record = f"record {shown(key)} at byte {start}" if key else f"byte {start}"
        raise FormatError(f"{record}: {error}") from error


def read_script(streams: Streams, name: str) -> Iterator[tuple[bytes, Location]]:
    for key, value in read_pairs(streams, name):
        yield key, Location.parse(value)


def read_pairs(streams: Streams, name: str) -> Iterator[tuple[bytes, bytes]]:
    """The `key value` lines of a script file, or of a file such as utt2spk."""
    with streams.reading(name) as stream:
        yield from parse_pairs(enumerate(stream, 1), name)


def parse_pairs(lines: Iterable[tuple[int, bytes]], name: str) -> Iterator[tuple[bytes, bytes]]:
    """The same, of some numbered lines."""
    for number, line in lines:
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            continue
        if len(fields := line.split(maxsplit=1)) != 2 or b"\0" in line:
            raise FormatError(
                f"{describe(name)}, line {number}: expected a key and a value, "
                f"not {shown(line[:60])}."
            )
        if b"\r" in line:
            raise FormatError(f"Cannot read {describe(name)}: {BARE_RETURNS}.")
        yield fields[0], fields[1]


def read_index(path: str | Path) -> dict[bytes, Location]:
    """A script file, by key."""
    return by_key(read_script(Streams(allow_commands=False), str(path)), str(path))


def unique(records: Iterable[tuple[bytes, T]], name: str) -> Iterator[tuple[bytes, T]]:
    """The records of the table `name`, refusing a key that comes twice."""
    seen = set()
    for key, value in records:
        if key in seen:
            raise UserError(f"The key {shown(key)} is repeated in {describe(name)}. Keep only one.")
        seen.add(key)
        yield key, value


def by_key(records: Iterable[tuple[bytes, T]], name: str) -> dict[bytes, T]:
    return dict(unique(records, name))


class Fetcher(ExitStack, Generic[T]):
    """Reads objects at given locations, keeping the latest archive open."""

    def __init__(self, streams: Streams, read: Read[T], permissive: bool = False) -> None:
        super().__init__()
        self._streams, self._read, self._permissive = streams, read, permissive
        self._name: str | None = None

    def fetch(self, key: bytes, location: Location) -> T | None:
        """The object, or None if it cannot be read and the table is permissive."""
        try:
            return self.require(key, location)
        except FormatError as error:
            if not self._permissive:
                raise
            log.warning("%s Leaving it out, as the option p allows.", error)
            return None

    def require(self, key: bytes, location: Location) -> T:
        try:
            if location.name.endswith("|"):
                with self._streams.reading(location.name) as stream:
                    return self._read_at(Cursor(stream), location)
            if location.name != self._name:
                self._name = None
                self.close()
                self._cursor = Cursor(self.enter_context(self._streams.reading(location.name)))
                self._name = location.name
            return self._read_at(self._cursor, location)
        except FormatError as error:
            place = f"{describe(location.name)}, byte {location.offset}"
            problem = str(error).removesuffix(".")
            raise FormatError(f"Cannot read {shown(key)} from {place}: {problem}.") from error

    def _read_at(self, cursor: Cursor, location: Location) -> T:
        cursor.seek(location.offset)
        value = self._read(cursor, cursor.skip(BINARY_MARK))
        if location.part is None:
            return value
        if not isinstance(value, np.ndarray) or value.ndim != 2:
            raise FormatError(f"the range [{location.part}] applies only to a matrix")
        return cast(T, value[matrix_part(location.part, *value.shape)])


class Lookup(ExitStack, Generic[T]):
    """A table by key. An archive is read only as far as each key needs."""

    def __init__(self, streams: Streams, table: ReadSpecifier, read: Read[T]) -> None:
        super().__init__()
        self._streams, self._table, self._read = streams, table, read
        self._seen: dict[bytes, T | None] = {}
        self._latest = b""

    def __enter__(self) -> Self:
        if self._table.is_script:
            self._index = by_key(read_script(self._streams, self._table.name), self._table.name)
            fetcher = Fetcher(self._streams, self._read, self._table.permissive)
            self._fetcher = self.enter_context(fetcher)
        else:
            records = read_table(self._streams, self._table, self._read)
            self.callback(records.close)
            self._records = unique(records, self._table.name)
            self._advance()  # So that a table that is not there fails at once.
        return self

    def get(self, key: bytes) -> T | None:
        if self._table.is_script:
            return self._fetcher.fetch(key, self._index[key]) if key in self._index else None
        while key not in self._seen and not (self._table.is_sorted and self._latest > key):
            if not self._advance():
                break
        value = self._seen.get(key)
        if self._table.once and value is not None:
            self._seen[key] = None
        return value

    def _advance(self) -> bool:
        if (record := next(self._records, None)) is None:
            return False
        key, value = record
        if self._table.is_sorted and key < self._latest:
            raise UserError(
                f"{describe(self._table.name)} has the option s but is not sorted: "
                f"{shown(key)} follows {shown(self._latest)}."
            )
        self._seen[key], self._latest = value, key
        return True


def matrix_part(part: str, rows: int, columns: int) -> tuple[slice, slice]:
    """The rows and columns that a location's range picks."""
    axes: list[Any] = [*part.replace(" ", "").split(","), ":"]
    slices = []
    for text, size, tolerance in zip(axes, (rows, columns), (_ROW_TOLERANCE, 0), strict=False):
        match = _RANGE.fullmatch(text)
        first, last = map(int, match.groups()) if match else (0, size - 1 if text == ":" else -1)
        if len(axes) > 3 or not first <= last < size + tolerance or first >= size:
            raise FormatError(f"the range [{part}] does not fit a matrix of {rows} by {columns}")
        slices.append(slice(first, min(last + 1, size)))
    return slices[0], slices[1]
