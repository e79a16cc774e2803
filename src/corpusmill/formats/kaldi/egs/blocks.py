"""Examples held megabytes at a time, since there are millions of them."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.egs.examples import (
    NnetExample,
    example_text,
    labels_binary,
    read_example,
)
from corpusmill.formats.kaldi.egs.labels import frame_count
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK, Cursor
from corpusmill.formats.kaldi.tables.reader import read_record
from corpusmill.formats.kaldi.tables.spans import Bytes, ByteSpans, interleave
from corpusmill.formats.kaldi.tables.writer import TableWriter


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
    def join(cls, keys: ByteSpans, parts: Sequence[ByteSpans], frames: Ints) -> Self:
        """Each key has its space. The parts make up the examples, from the binary mark on."""
        data, starts, ends = interleave(keys, *parts)
        return cls(data, starts + keys.sizes, ends, frames)

    @classmethod
    def of(cls, records: Sequence[tuple[bytes, NnetExample]]) -> Self:
        keys = ByteSpans.of([key + b" " for key, _ in records])
        examples = [BINARY_MARK + labels_binary(e.labels) + e.inputs for _, e in records]
        frames = np.array([frame_count(example.labels) for _, example in records])
        return cls.join(keys, [ByteSpans.of(examples)], frames)

    def __len__(self) -> int:
        return len(self.offsets)

    def __iter__(self) -> Iterator[tuple[bytes, NnetExample]]:
        cursor = Cursor(io.BytesIO(self.data.data))
        return (read_record(cursor, read_example) for _ in range(len(self)))

    @property
    def starts(self) -> Ints:
        """The offset at which each record's key starts."""
        return np.concatenate([[0], self.ends])[:-1]

    @cached_property
    def keys(self) -> list[bytes]:
        return ByteSpans(self.data, self.starts, self.offsets - 1).strings().tolist()

    def records(self) -> Iterator[memoryview]:
        """Each record, from its key to its end."""
        data = self.data.data
        return (data[start:end] for start, end in pairwise([0, *self.ends.tolist()]))

    def select(self, wanted: NDArray[np.bool_]) -> "Block":
        if wanted.all():
            return self
        keys = ByteSpans(self.data, self.starts, self.offsets).take(wanted)
        examples = ByteSpans(self.data, self.offsets, self.ends).take(wanted)
        return Block.join(keys, [examples], self.frames[wanted])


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
