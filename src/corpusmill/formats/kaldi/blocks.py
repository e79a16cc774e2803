"""Examples held megabytes at a time, since there are millions of them."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints, ranges
from corpusmill.formats.kaldi.cursor import BINARY_MARK, Cursor
from corpusmill.formats.kaldi.examples import Example, example_text, labels_binary, read_example
from corpusmill.formats.kaldi.labels import Labels, frame_count
from corpusmill.formats.kaldi.reader import read_record
from corpusmill.formats.kaldi.scanning import Bytes
from corpusmill.formats.kaldi.writer import TableWriter


@dataclass(frozen=True)
class Block:
    """Consecutive records, laid out as Kaldi writes a binary archive."""

    data: Bytes
    offsets: Ints
    """Each example's offset, as a script file gives it: just after its key and a space."""
    ends: Ints
    frames: Ints
    """How many of each example's frames are labelled."""

    @classmethod
    def of(cls, keys: Sequence[bytes], labels: Sequence[Labels], inputs: Sequence[bytes]) -> Self:
        openings = list(map(labels_binary, labels))
        pieces = [b" " + BINARY_MARK] * (4 * len(keys))
        pieces[::4], pieces[2::4], pieces[3::4] = keys, openings, inputs
        sizes = len(BINARY_MARK) + lengths(openings) + lengths(inputs)
        ends = (lengths(keys) + 1 + sizes).cumsum()
        frames = np.fromiter(map(frame_count, labels), np.int64, len(keys))
        return cls(joined(pieces), ends - sizes, ends, frames)

    def __len__(self) -> int:
        return len(self.offsets)

    def __iter__(self) -> Iterator[tuple[bytes, Example]]:
        cursor = Cursor(io.BytesIO(self.data.data))
        return (read_record(cursor, read_example) for _ in range(len(self)))

    @property
    def starts(self) -> Ints:
        """The offset at which each record's key starts."""
        return np.concatenate([[0], self.ends])[:-1]

    @cached_property
    def keys(self) -> list[bytes]:
        return self.key_text().tobytes().split()

    def key_text(self) -> Bytes:
        """The keys, each followed by a space."""
        return self.data[ranges(self.starts, self.offsets - self.starts)]

    def records(self) -> Iterator[memoryview]:
        """Each record, from its key to its end."""
        data = self.data.data
        return (data[start:end] for start, end in pairwise([0, *self.ends.tolist()]))

    def select(self, wanted: NDArray[np.bool_]) -> "Block":
        if wanted.all():
            return self
        starts, ends = self.starts[wanted], self.ends[wanted]
        new_ends = (ends - starts).cumsum()
        offsets = self.offsets[wanted] + new_ends - ends
        return Block(_spans(self.data, starts, ends), offsets, new_ends, self.frames[wanted])

    def without(self, starts: Ints, ends: Ints) -> "Block":
        """Remove these spans of bytes, which are in order, and each inside an example."""
        removed = np.concatenate([[0], (ends - starts).cumsum()])
        data = _spans(self.data, np.append(0, ends), np.append(starts, len(self.data)))

        def moved(places: Ints) -> Ints:
            return places - removed[ends.searchsorted(places, "right")]

        return Block(data, moved(self.offsets), moved(self.ends), self.frames)


def write_block(writer: TableWriter, block: Block) -> None:
    """The block must not change afterwards."""
    if writer.is_binary_archive:
        writer.write_records(block.data.data, lambda: block.keys, block.offsets)
        return
    for key, example in block:
        if writer.binary:
            writer.write(key, labels_binary(example.labels), example.inputs)
        else:
            writer.write(key, example_text(example))


def _spans(data: Bytes, starts: Ints, ends: Ints) -> Bytes:
    view = data.data
    return joined([view[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)])


def joined(pieces: Sequence[bytes | memoryview]) -> Bytes:
    return np.frombuffer(bytearray().join(pieces), np.uint8)


def lengths(items: Sequence[bytes]) -> Ints:
    return np.fromiter(map(len, items), np.int64, len(items))
