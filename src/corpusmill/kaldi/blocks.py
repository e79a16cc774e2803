"""Reading and writing examples megabytes at a time, since there are millions of them."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.kaldi.cursor import BINARY_MARK, Cursor
from corpusmill.kaldi.examples import Example, Layout, example_text, labels_binary, read_example
from corpusmill.kaldi.labels import LABEL_BYTES, Labels, Soft, frame_count
from corpusmill.kaldi.reader import KEY, open_archive, read_record, read_table
from corpusmill.kaldi.specifiers import ReadSpecifier
from corpusmill.kaldi.streams import Streams
from corpusmill.kaldi.writer import TableWriter

LABELS_AT = len(BINARY_MARK + labels_binary(b""))
"""From an example's offset to its hard labels."""

_SEPARATOR = b" " + BINARY_MARK
_BLOCK_BYTES = 2**21
_REMEMBERED_FORMS = 16
_MAX_MATCHED_BYTES = 2**13  # Larger examples are few and varied: not worth compiling a pattern.


def _integers(values: Iterable[int] = ()) -> "array[int]":
    """A list that NumPy can view without converting each item."""
    return array("q", values)


@dataclass
class Block:
    """Consecutive records, laid out as in a binary archive, with a list for each of their facts."""

    data: bytearray = field(default_factory=bytearray)
    keys: list[bytes] = field(default_factory=list)
    sizes: "array[int]" = field(default_factory=_integers)
    """From each record's offset to its end."""
    frames: "array[int]" = field(default_factory=_integers)
    """How many of each example's frames are labelled."""
    layouts: list[Layout] = field(default_factory=list)
    soft: dict[int, Soft] = field(default_factory=dict)
    """The labels that are not hard, by position in the block."""

    @classmethod
    def of(
        cls,
        keys: Sequence[bytes],
        labels: Sequence[Labels],
        inputs: Sequence[bytes],
        layouts: Sequence[Layout],
    ) -> Self:
        starts = list(map(labels_binary, labels))
        pieces = [_SEPARATOR] * (4 * len(keys))
        pieces[::4], pieces[2::4], pieces[3::4] = keys, starts, inputs
        sizes = len(BINARY_MARK) + lengths(starts) + lengths(inputs)
        soft = {index: found for index, found in enumerate(labels) if not isinstance(found, bytes)}
        facts = _integers(sizes.tolist()), _integers(map(frame_count, labels))
        return cls(bytearray().join(pieces), list(keys), *facts, list(layouts), soft)

    def append(self, key: bytes, example: Example) -> None:
        start = labels_binary(example.labels)
        if not isinstance(example.labels, bytes):
            self.soft[len(self.keys)] = example.labels
        self.data += b"".join([key, _SEPARATOR, start, example.inputs])
        self.keys.append(key)
        self.sizes.append(len(BINARY_MARK) + len(start) + len(example.inputs))
        self.frames.append(frame_count(example.labels))
        self.layouts.append(example.layout)

    def offsets(self) -> NDArray[np.int64]:
        """Of each example in `data`, as a script file would give it."""
        sizes = np.array(self.sizes)
        return (lengths(self.keys) + 1 + sizes).cumsum() - sizes

    def records(self) -> Iterator[memoryview]:
        """Each record, from its key to its end."""
        ends, data = (self.offsets() + self.sizes).tolist(), memoryview(self.data)
        return (data[start:end] for start, end in pairwise([0, *ends]))

    def __iter__(self) -> Iterator[tuple[bytes, Example]]:
        data = bytes(self.data)
        places = zip(self.keys, self.offsets().tolist(), self.sizes, self.layouts, strict=True)
        for index, (key, offset, size, layout) in enumerate(places):
            inputs_at = offset + size - layout.size
            labels = self.soft.get(index) or data[offset + LABELS_AT : inputs_at]
            yield key, Example(labels, data[inputs_at : offset + size], layout)


class _Form(NamedTuple):
    """Examples with as many hard labels and the same layout differ only in their values."""

    layout: Layout
    size: int
    frames: int
    example: re.Pattern[bytes]
    """Captures an example's labels and inputs."""
    keys: re.Pattern[bytes]
    """Finds the key of each record in a run, then an empty one for whatever follows the run."""


class ExampleReader:
    """Reads examples by matching them whole against the forms that it has met.

    An archive has few forms, and one match costs far less than parsing a dozen fields. Whatever
    matches none, a damaged record included, goes to `read_example`.
    """

    def __init__(self) -> None:
        self._forms: deque[_Form] = deque(maxlen=_REMEMBERED_FORMS)
        self._layouts: deque[Layout] = deque(maxlen=_REMEMBERED_FORMS)

    def __call__(self, cursor: Cursor, binary: bool) -> Example:
        """Read the example at the cursor."""
        for form in self._forms if binary else ():
            if match := form.example.match(cursor.data, cursor.at):
                cursor.at = match.end()
                return Example(match[1], match[2], form.layout)
        example = read_example(cursor, binary, self._layouts)
        if binary and example.layout.size <= _MAX_MATCHED_BYTES:
            self._remember(example)
        return example

    def _remember(self, example: Example) -> None:
        if example.layout not in self._layouts:
            self._layouts.append(example.layout)
        if isinstance(example.labels, bytes):
            form = _form(len(example.labels), example.layout)
            if form not in self._forms:
                self._forms.append(form)

    def read_block(self, cursor: Cursor, block: Block) -> None:
        """Add an archive's next records to `block`."""
        while len(block.data) < _BLOCK_BYTES and not cursor.at_end():
            if not self._read_run(cursor, block):
                block.append(*read_record(cursor, self))

    def _read_run(self, cursor: Cursor, block: Block) -> bool:
        """Add the buffered records that share the next one's form, if that is a known one."""
        for form in self._forms:
            keys = form.keys.findall(cursor.data, cursor.at)
            if not keys[-1]:
                del keys[-1]
            if keys:
                end = cursor.at + sum(map(len, keys)) + len(keys) * (1 + form.size)
                block.data += memoryview(cursor.data)[cursor.at : end]
                block.keys += keys
                block.sizes += _integers([form.size]) * len(keys)
                block.frames += _integers([form.frames]) * len(keys)
                block.layouts += [form.layout] * len(keys)
                cursor.at = end
                return True
        return False


def read_blocks(streams: Streams, table: ReadSpecifier) -> Iterator[Block]:
    reader = ExampleReader()
    if table.is_script:
        yield from in_blocks(read_table(streams, table, reader))
        return
    block = Block()
    with open_archive(streams, table) as cursor:
        while not cursor.at_end():
            reader.read_block(cursor, block)
            yield block
            block = Block()
    if block.keys:  # What came before the damage in a permissive archive.
        yield block


def in_blocks(examples: Iterable[tuple[bytes, Example]]) -> Iterator[Block]:
    block = Block()
    for key, example in examples:
        block.append(key, example)
        if len(block.data) >= _BLOCK_BYTES:
            yield block
            block = Block()
    if block.keys:
        yield block


def write_block(writer: TableWriter, block: Block) -> None:
    """The block must not change afterwards."""
    if writer.is_binary_archive:
        writer.write_records(block.data, block.keys, block.offsets)
        return
    for key, example in block:
        if writer.binary:
            writer.write(key, labels_binary(example.labels), example.inputs)
        else:
            writer.write(key, example_text(example))


def lengths(items: Sequence[bytes]) -> NDArray[np.int64]:
    return np.fromiter(map(len, items), np.int64, len(items))


@lru_cache(maxsize=256)
def _form(label_bytes: int, layout: Layout) -> _Form:
    start = re.escape(labels_binary(bytes(label_bytes))[:-label_bytes])
    inputs = layout.pattern.pattern
    example = b"%b(.{%d}+)(%b)" % (start, label_bytes, inputs)
    keys = b"(%b)%b%b.{%d}+%b|.+" % (KEY, _SEPARATOR, start, label_bytes, inputs)
    size = LABELS_AT + label_bytes + layout.size
    patterns = re.compile(example, re.DOTALL), re.compile(keys, re.DOTALL)
    return _Form(layout, size, label_bytes // LABEL_BYTES, *patterns)
