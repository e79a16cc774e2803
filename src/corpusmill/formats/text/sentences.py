"""A shard's sentences, cleaned if the config says so, before any is dropped or held out.

sentences.txt        one to a line
sentences.json       the version, the number of sentences and the counts of repairs
arrays.safetensors   `document_offsets`, as in `Analyses`, and the numbers of those that are `junk`
rejected.tsv         the lines that could not be read
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_versioned, write_json
from corpusmill.formats.arrays import Ints, map_arrays, narrow, save_arrays

TEXT = "sentences.txt"

_VERSION = 1
_LONGEST_WHOLE_DOCUMENT = 100  # In sentences. A longer one is more often a list than an article.
_BLOCK_SENTENCES = 1000


@dataclass(frozen=True)
class Block:
    """Consecutive documents of a shard. One longer than a block counts as several."""

    first: int
    offsets: Ints
    """Where each document starts in the block, then where the last ends."""
    is_whole: NDArray[np.bool_]
    """Of each document. It is not, if it is long, unfinished or the shard's only one."""

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + int(self.offsets[-1]))


def cut_blocks(document_offsets: Ints, sentences: int) -> Iterator[Block]:
    offsets = document_offsets.astype(np.int64)
    finished = offsets[-1]
    offsets = np.append(offsets, sentences) if finished < sentences else offsets
    first = 0
    while first < sentences:
        start, end = np.searchsorted(offsets, [first, first + _BLOCK_SENTENCES], "right")
        ends = offsets[start:end] if end > start else np.array([first + _BLOCK_SENTENCES])
        lengths = np.diff(offsets[start - 1 : start + len(ends)])
        is_whole = (lengths <= _LONGEST_WHOLE_DOCUMENT) & (ends <= finished) & (len(offsets) > 2)
        yield Block(first, np.append(first, ends) - first, is_whole)
        first = int(ends[-1])


class SentenceFile:
    def __init__(self, folder: Path) -> None:
        header = read_versioned(folder / "sentences.json", "sentences", _VERSION)
        arrays = map_arrays(folder / "arrays.safetensors")
        self.folder = folder
        self.sentences: int = header["sentences"]
        self.repairs: dict[str, int] = header["repairs"]
        self.document_offsets, self.junk = arrays["document_offsets"], arrays["junk"]

    @staticmethod
    def finish(
        folder: Path,
        sentences: int,
        document_offsets: Sequence[int],
        junk: Sequence[int],
        repairs: Mapping[str, int],
    ) -> None:
        """Write what goes with `TEXT`."""
        header = {"version": _VERSION, "sentences": sentences, "repairs": repairs}
        write_json(folder / "sentences.json", header)
        arrays = {"document_offsets": narrow(document_offsets), "junk": narrow(junk)}
        save_arrays(folder / "arrays.safetensors", arrays)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(lines for _, lines in self.blocks())

    def blocks(self, part: range | None = None) -> Iterator[tuple[Block, list[str]]]:
        """All of them, or those whose first sentence is in `part`."""
        with (self.folder / TEXT).open("rb") as file:
            for block in cut_blocks(self.document_offsets, self.sentences):
                if part and block.first >= part.stop:
                    return
                lines = list(islice(file, block.offsets[-1]))
                if not part or block.first in part:
                    yield block, b"".join(lines).decode().split("\n")[:-1]

    def with_blanks(self) -> Iterator[str]:
        """With "" after each finished document."""
        lines = iter(self)
        for length in np.diff(self.document_offsets):
            yield from islice(lines, length)
            yield ""
        yield from lines
