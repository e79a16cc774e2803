"""Reading and writing examples a few megabytes at a time, since there are millions of them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from corpusmill.kaldi.cursor import Cursor, sized_int
from corpusmill.kaldi.examples import (
    HARD_START,
    Example,
    Layout,
    example_text,
    labels_binary,
    read_example,
)
from corpusmill.kaldi.labels import LABEL_BYTES, Labels
from corpusmill.kaldi.reader import KEY, open_archive, read_record, read_table
from corpusmill.kaldi.specifiers import ReadSpecifier
from corpusmill.kaldi.streams import Streams
from corpusmill.kaldi.writer import TableWriter

_BLOCK_BYTES = 2**20
_REMEMBERED_LAYOUTS = 16


@dataclass
class Block:
    """Consecutive examples, a list for each field."""

    keys: list[bytes] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    inputs: list[bytes] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)

    def append(self, key: bytes, example: Example) -> None:
        self.keys.append(key)
        self.labels.append(example.labels)
        self.inputs.append(example.inputs)
        self.layouts.append(example.layout)

    def __iter__(self) -> Iterator[tuple[bytes, Example]]:
        return zip(self.keys, map(Example, self.labels, self.inputs, self.layouts), strict=True)


class ExampleReader:
    """Reads examples by matching them whole against the layouts that it has met.

    An archive has few layouts, and one match costs far less than parsing a dozen fields. Whatever
    matches none, a damaged record included, goes to `read_example`.
    """

    def __init__(self) -> None:
        self._known: deque[tuple[re.Pattern[bytes], re.Pattern[bytes], Layout]]
        self._known = deque(maxlen=_REMEMBERED_LAYOUTS)

    def __call__(self, cursor: Cursor, binary: bool) -> Example:
        """Read the example at the cursor."""
        for _, pattern, layout in self._known if binary else ():
            if match := pattern.match(cursor.data, cursor.at):
                cursor.at = match.end()
                return Example(match[1], match[2], layout)
        example = read_example(cursor, binary)
        if binary and isinstance(example.labels, bytes):
            known = _patterns(len(example.labels), example.layout)
            if known not in self._known:
                self._known.append(known)
        return example

    def read_block(self, cursor: Cursor, block: Block) -> None:
        """Add an archive's next records to `block`."""
        end = cursor.offset + _BLOCK_BYTES
        while cursor.offset < end and not cursor.at_end():
            if not self._read_run(cursor, block):
                block.append(*read_record(cursor, self))

    def _read_run(self, cursor: Cursor, block: Block) -> bool:
        """Add the buffered records that share the next one's layout, if that is a known one."""
        data, at = cursor.data, cursor.at
        for pattern, _, layout in self._known:
            found = []
            while match := pattern.match(data, at):
                found.append(match.groups())
                at = match.end()
            if found:
                keys, labels, inputs = zip(*found, strict=True)
                block.keys += keys
                block.labels += labels
                block.inputs += inputs
                block.layouts += [layout] * len(found)
                cursor.at = at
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
    block, size = Block(), 0
    for key, example in examples:
        block.append(key, example)
        if (size := size + len(example.inputs)) >= _BLOCK_BYTES:
            yield block
            block, size = Block(), 0
    if block.keys:
        yield block


def write_block(writer: TableWriter, block: Block) -> None:
    if writer.binary:
        writer.write_all(block.keys, list(map(labels_binary, block.labels)), block.inputs)
    else:
        writer.write_all(block.keys, [example_text(example) for _, example in block])


@lru_cache(maxsize=256)
def _patterns(
    label_bytes: int, layout: Layout
) -> tuple[re.Pattern[bytes], re.Pattern[bytes], Layout]:
    """Patterns for a whole record and for its example alone."""
    start = re.escape(HARD_START + sized_int(label_bytes // LABEL_BYTES))
    example = b"%b(.{%d})(%b)" % (start, label_bytes, layout.pattern)
    record = b"(%b) \0B%b" % (KEY, example)
    return re.compile(record, re.DOTALL), re.compile(example, re.DOTALL), layout
