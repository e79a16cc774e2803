"""Reading a table of examples in blocks.

Each reader first tries the vectorised scanner. What that does not accept goes to `read_example`,
which knows every form, and names what is wrong with a damaged record.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.blocks import Block, joined, lengths
from corpusmill.formats.kaldi.cursor import Cursor, FormatError
from corpusmill.formats.kaldi.examples import Example, read_example
from corpusmill.formats.kaldi.labels import Labels
from corpusmill.formats.kaldi.mapped import groups
from corpusmill.formats.kaldi.reader import Fetcher, open_archive, parse_pairs, read_record
from corpusmill.formats.kaldi.scanning import measure, scan
from corpusmill.formats.kaldi.specifiers import Location, ReadSpecifier
from corpusmill.formats.kaldi.streams import Streams, is_file

_BLOCK_BYTES = 2**22
_FIRST_SCRIPT_LINES = 64
_PLAIN_LINE = re.compile(rb"^([!-\xff]++ )([^\0\r\n]+):([0-9]{1,18})$", re.MULTILINE)


def read_blocks(streams: Streams, table: ReadSpecifier) -> Iterator[Block]:
    """A table's examples, in order. No block is empty."""
    return _read_listed(streams, table) if table.is_script else _read_archive(streams, table)


def _read_archive(streams: Streams, table: ReadSpecifier) -> Iterator[Block]:
    with open_archive(streams, table) as cursor:
        while not cursor.at_end():
            buffer = np.empty(_BLOCK_BYTES, np.uint8)
            data = buffer[: cursor.take_into(buffer.data)]
            offsets, ends, frames = scan(data)
            scanned, read_to = ends.max(initial=0), cursor.offset
            cursor.put_back(data[scanned:].tobytes())
            if scanned:
                yield Block(data[:scanned], offsets, ends, frames)
            # Scanning again after each odd record would read the same bytes over and over.
            if scanned <= len(data) / 2:
                yield from _in_blocks(_parse_until(cursor, read_to))


def _parse_until(cursor: Cursor, offset: int) -> Iterator[tuple[bytes, Example]]:
    while cursor.offset < offset and not cursor.at_end():
        yield read_record(cursor, read_example)


def _read_listed(streams: Streams, table: ReadSpecifier) -> Iterator[Block]:
    """A script file gives no sizes, so read `reach` bytes: just over the largest example yet."""
    reach, count, number = 0, _FIRST_SCRIPT_LINES, 1
    fetcher = Fetcher(streams, read_example, table.permissive)
    with fetcher, streams.reading(table.name) as script:
        while lines := list(islice(script, count)):
            if reach and (block := _fetch_block(streams, lines, reach)):
                yield block
            else:
                pairs = parse_pairs(enumerate(lines, number), table.name)
                fetched = ((key, fetcher.fetch(key, Location.parse(at))) for key, at in pairs)
                for block in _in_blocks((key, example) for key, example in fetched if example):
                    reach = max(reach, int((block.ends - block.offsets).max()) * 9 // 8)
                    count = _BLOCK_BYTES // reach + 1
                    yield block
            number += len(lines)


def _fetch_block(streams: Streams, lines: list[bytes], reach: int) -> Block | None:
    """The listed examples, if each is as Kaldi writes it and ends within `reach` bytes."""
    if len(entries := _PLAIN_LINE.findall(b"".join(lines))) != len(lines):
        return None
    keys, names, digits = zip(*entries, strict=True)
    offsets = np.fromiter(map(int, digits), np.int64, len(digits))
    pieces = [b""] * (2 * len(keys))
    pieces[::2] = keys
    for stored_name, members in groups(np.array(names)):
        name = os.fsdecode(stored_name)
        if not (is_file(name) and os.access(name, os.R_OK) and Path(name).is_file()):
            return None
        with streams.reading(name) as file:
            descriptor = file.fileno()
            if len(members) == len(keys) and (run := _read_run(descriptor, keys, offsets, reach)):
                return run
            for index, offset in zip(members.tolist(), offsets[members].tolist(), strict=True):
                pieces[2 * index + 1] = os.pread(descriptor, reach, offset)
    return _trimmed(pieces)


def _read_run(descriptor: int, keys: Sequence[bytes], offsets: Ints, reach: int) -> Block | None:
    """The listed examples in one read, if the archive has them side by side, under these keys."""
    start = offsets[0] - len(keys[0])
    size = offsets[-1] + reach - start
    if start < 0 or not 0 < size <= 2 * _BLOCK_BYTES:
        return None
    buffer = np.empty(size, np.uint8)
    data = buffer[: os.preadv(descriptor, [buffer.data], start)]
    found, ends, frames = (facts[: len(keys)] for facts in scan(data))
    if not np.array_equal(start + found, offsets):
        return None
    block = Block(data[: ends[-1]], found, ends, frames)
    return block if block.key_text().tobytes() == b"".join(keys) else None


def _trimmed(pieces: list[bytes]) -> Block | None:
    """`pieces` alternate: a key with its space, and an example with whatever follows it."""
    data, (offsets, limits) = joined(pieces), lengths(pieces).cumsum().reshape(-1, 2).T
    found = measure(data, offsets)
    if not (found.whole & (found.ends <= limits)).all():
        return None
    return Block(data, offsets, limits, found.frames).without(found.ends, limits)


def _in_blocks(examples: Iterable[tuple[bytes, Example]]) -> Iterator[Block]:
    waiting: list[tuple[bytes, Labels, bytes]] = []
    size = 0
    try:
        for key, (labels, inputs, _) in examples:
            waiting.append((key, labels, inputs))
            if (size := size + len(inputs)) >= _BLOCK_BYTES:
                yield Block.of(*zip(*waiting, strict=True))
                waiting, size = [], 0
    except FormatError:
        if waiting:  # A permissive table keeps what precedes the damage.
            yield Block.of(*zip(*waiting, strict=True))
        raise
    if waiting:
        yield Block.of(*zip(*waiting, strict=True))
