"""Reading a table of examples in blocks.

Each reader first tries the vectorised scanner. What that does not accept goes to `read_example`,
which knows every form, and names what is wrong with a damaged record.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.examples import NnetExample, read_example
from corpusmill.formats.kaldi.egs.scanning import measure, scan
from corpusmill.formats.kaldi.tables.cursor import MAX_WORD_BYTES, Cursor, FormatError
from corpusmill.formats.kaldi.tables.mapped import groups
from corpusmill.formats.kaldi.tables.reader import Fetcher, open_archive, parse_pairs, read_record
from corpusmill.formats.kaldi.tables.spans import ByteSpans, concatenate
from corpusmill.formats.kaldi.tables.specifiers import Location, ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, is_file

_BLOCK_BYTES = 2**22
_FIRST_SCRIPT_LINES = 64
_MAX_OFFSET_DIGITS = 18
_MAX_SPREAD = 4  # Reading so many times the bytes that are needed costs as much as a call for each.


def read_blocks(streams: Streams, table: ReadSpecifier, start: int = 0) -> Iterator[Block]:
    """A table's examples in order, from the byte `start` of its file. No block is empty."""
    return (_read_listed if table.is_script else _read_archive)(streams, table, start)


def reach_of(block: Block) -> int:
    """A script file gives no sizes, so this much is read: just over the largest example."""
    return int((block.ends - block.offsets).max()) * 9 // 8


def _read_archive(streams: Streams, table: ReadSpecifier, start: int) -> Iterator[Block]:
    with open_archive(streams, table) as cursor:
        if start:
            cursor.seek(start)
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


def _parse_until(cursor: Cursor, offset: int) -> Iterator[tuple[bytes, NnetExample]]:
    while cursor.offset < offset and not cursor.at_end():
        yield read_record(cursor, read_example)


def _read_listed(streams: Streams, table: ReadSpecifier, start: int) -> Iterator[Block]:
    reach, count, number = 0, _FIRST_SCRIPT_LINES, 1
    fetcher = Fetcher(streams, read_example, table.permissive)
    with fetcher, streams.reading(table.name) as script:
        while start > 0 and (passed := script.read(min(start, _BLOCK_BYTES))):
            start, number = start - len(passed), number + passed.count(b"\n")
        while lines := list(islice(script, count)):
            if reach and (block := fetch_block(streams, b"".join(lines), reach)):
                yield block
            else:
                pairs = parse_pairs(enumerate(lines, number), table.name)
                fetched = ((key, fetcher.fetch(key, Location.parse(at))) for key, at in pairs)
                for block in _in_blocks((key, example) for key, example in fetched if example):
                    reach = max(reach, reach_of(block))
                    count = _BLOCK_BYTES // reach + 1
                    yield block
            number += len(lines)


def fetch_block(streams: Streams, lines: bytes, reach: int) -> Block | None:
    """The listed examples, if each is as Kaldi writes it and ends within `reach` bytes."""
    if not (entries := _parse_plain(lines)):
        return None
    keys, names, offsets = entries
    pieces, order = [], []
    for stored_name, members in groups(names):
        name = os.fsdecode(stored_name)
        if not (is_file(name) and os.access(name, os.R_OK) and Path(name).is_file()):
            return None
        order.append(members[offsets[members].argsort()])
        with streams.reading(name) as file:
            pieces.append(_read_at(file.fileno(), offsets[order[-1]], reach))
    data, starts, limits = concatenate(pieces)
    found = measure(data, starts)
    if not (found.whole & (found.ends <= limits)).all():
        return None
    listed = np.concatenate(order).argsort()
    return Block.join(
        keys, [ByteSpans(data, starts, found.ends).take(listed)], found.frames[listed]
    )


def _parse_plain(lines: bytes) -> tuple[ByteSpans, NDArray[np.bytes_], Ints] | None:
    """The keys with their spaces, the files and the offsets, if each line is `key file:offset`."""
    text = lines.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
    data, starts, ends = ByteSpans.ending_with(b"\n", text)
    heads, offsets = ByteSpans(data, starts, ends - 1).split_number(b":", _MAX_OFFSET_DIGITS)
    blanks = np.flatnonzero(data <= ord(" "))
    spaces = blanks[blanks.searchsorted(starts)]
    plain = (offsets >= 0) & (data[spaces] == ord(" ")) & (starts < spaces) & (spaces < heads.ends)
    if not plain.all() or b"\0" in text or b"\r" in text or (ends - starts).max() > MAX_WORD_BYTES:
        return None
    keys = ByteSpans(data, starts, spaces + 1)
    return keys, ByteSpans(data, spaces + 1, heads.ends).strings(), offsets


def _read_at(descriptor: int, offsets: Ints, reach: int) -> ByteSpans:
    """What follows each of these rising offsets: in one read, if they lie close together."""
    if (size := offsets[-1] + reach - offsets[0]) > _MAX_SPREAD * reach * len(offsets):
        return ByteSpans.of([os.pread(descriptor, reach, offset) for offset in offsets.tolist()])
    data = np.frombuffer(os.pread(descriptor, size, offsets[0]), np.uint8)
    return ByteSpans(data, offsets - offsets[0], np.full(len(offsets), len(data)))


def _in_blocks(examples: Iterable[tuple[bytes, NnetExample]]) -> Iterator[Block]:
    waiting: list[tuple[bytes, NnetExample]] = []
    size = 0
    try:
        for key, example in examples:
            waiting.append((key, example))
            if (size := size + len(example.inputs)) >= _BLOCK_BYTES:
                yield Block.of(waiting)
                waiting, size = [], 0
    except FormatError:
        if waiting:  # A permissive table keeps what precedes the damage.
            yield Block.of(waiting)
        raise
    if waiting:
        yield Block.of(waiting)
