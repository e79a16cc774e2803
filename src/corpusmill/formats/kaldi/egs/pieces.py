"""Cutting a file of examples, or a script file, into pieces that can be read in any order.

A piece ends at the first closing token or line end after a round offset. That is a guess, as those
bytes could lie in a matrix. It is proven once the piece, and every one before it, has read whole.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from corpusmill.formats.kaldi.egs.block_reader import fetch_block, reach_of
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.scanning import CLOSING, scan
from corpusmill.formats.kaldi.tables.spans import Bytes
from corpusmill.formats.kaldi.tables.specifiers import Location, ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, is_file

_PIECE_BYTES = 2**22
_MAX_EXAMPLE_BYTES = 2**16  # Larger ones are few, so reading them in order is quick enough.
_SAMPLED_LINES = 64
_GROWTH = 4
"""How many times as large as the sampled examples the later ones may be."""


class Pieces:
    """Those of an archive."""

    _ending = CLOSING

    def __init__(self, descriptor: int, step: int) -> None:
        self._descriptor, self._step = descriptor, step
        self._size = os.fstat(descriptor).st_size

    def __len__(self) -> int:
        return -(-self._size // self._step)

    def start(self, number: int) -> int:
        at = min(number * self._step, self._size)
        ahead = os.pread(self._descriptor, _MAX_EXAMPLE_BYTES, at)
        before, ending, _ = ahead.partition(self._ending)
        return at + len(before) + len(ending) if number else 0

    def read(self, number: int) -> Block | None:
        """None unless it is whole, and all as Kaldi writes it."""
        start = self.start(number)
        data = np.empty(max(0, self.start(number + 1) - start), np.uint8)
        if not 0 < len(data) == os.preadv(self._descriptor, [data.data], start):
            return None
        return None if data[: len(BOM_UTF8)].tobytes() == BOM_UTF8 else self._parse(data)

    def _parse(self, data: Bytes) -> Block | None:
        offsets, ends, frames = scan(data)
        return Block(data, offsets, ends, frames) if ends.max(initial=0) == len(data) else None


class _ScriptPieces(Pieces):
    _ending = b"\n"

    def __init__(self, descriptor: int, step: int, streams: Streams, reach: int) -> None:
        super().__init__(descriptor, step)
        self._streams, self._reach = streams, reach

    def _parse(self, data: Bytes) -> Block | None:
        text, streams, reach = data.tobytes(), self._streams, self._reach
        if not text.endswith(self._ending):
            return None
        return fetch_block(streams, text, reach) or fetch_block(streams, text, _GROWTH * reach)


@contextmanager
def open_pieces(streams: Streams, table: ReadSpecifier) -> Iterator[Pieces | None]:
    """None for a table that can be read only in order, such as a pipe."""
    name = table.name
    if not (is_file(name) and Location.parse(name) == Location(name) and Path(name).is_file()):
        yield None
        return
    with streams.reading(name) as file:
        if not table.is_script:
            yield Pieces(file.fileno(), _PIECE_BYTES)
            return
        text = b"".join(islice(file, _SAMPLED_LINES))
        if sample := fetch_block(streams, text, _MAX_EXAMPLE_BYTES):
            reach = reach_of(sample)
            step = len(text) * (_PIECE_BYTES // reach + 1) // len(sample)
            yield _ScriptPieces(file.fileno(), step, streams, reach)
        else:
            yield None
