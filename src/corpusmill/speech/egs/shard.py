"""A shard's examples: a Kaldi archive, with an index.

egs.ark       the examples, keyed `utterance-frame`, each utterance's together and in order
index.jsonl   an `EgsEntry` for each utterance, in the archive's order
offsets.bin   each example's offset in egs.ark, as little-endian int64
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpusmill.files import read_records, write_records
from corpusmill.formats.kaldi.egs.block_reader import read_blocks
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams

_OFFSET = np.dtype("<i8")


@dataclass(frozen=True, slots=True)
class EgsEntry:
    id: str
    frames: int
    frames_per_eg: int

    @property
    def starts(self) -> range:
        """The first labelled frame of each example."""
        return range(0, self.frames, self.frames_per_eg)

    def starts_within(self, parts: list[range]) -> set[int]:
        """Of the examples whose labelled frames all lie in one of these."""
        step = self.frames_per_eg
        starts = ((s, p) for p in parts for s in range(p.start + -p.start % step, p.stop, step))
        return {start for start, part in starts if min(start + step, self.frames) <= part.stop}


class EgsShard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.archive = folder / "egs.ark"
        self.entries = {e.id: e for e in read_records(folder / "index.jsonl", EgsEntry)}
        self._first_example, self.examples = {}, 0
        for entry in self.entries.values():
            self._first_example[entry.id] = self.examples
            self.examples += len(entry.starts)

    def blocks(self) -> Iterator[Block]:
        return read_archive(self.archive)

    def script_lines(self, utterance: str, parts: list[range] | None = None) -> bytes:
        """An utterance's lines of egs.scp, or those of some `parts` of it."""
        starts, skipped = self.entries[utterance].starts, self._first_example[utterance]
        path = self.folder / "offsets.bin"
        offsets = np.fromfile(path, _OFFSET, len(starts), offset=skipped * _OFFSET.itemsize)
        key, archive = utterance.encode(), os.fsencode(self.archive)
        places: Iterable[tuple[int, int]] = zip(starts, offsets.tolist(), strict=True)
        if parts is not None:
            wanted = self.entries[utterance].starts_within(parts)
            places = (place for place in places if place[0] in wanted)
        return b"".join([b"%b-%d %b:%d\n" % (key, start, archive, at) for start, at in places])


def write_shard(folder: Path, entries: Iterable[EgsEntry], blocks: Iterable[Block]) -> None:
    folder.mkdir()
    with (folder / "egs.ark").open("wb") as archive, (folder / "offsets.bin").open("wb") as offsets:
        for block in blocks:
            offsets.write((archive.tell() + block.offsets).astype(_OFFSET).tobytes())
            archive.write(block.data.data)
    write_records(folder / "index.jsonl", entries)


def read_archive(path: Path) -> Iterator[Block]:
    return read_blocks(Streams(), ReadSpecifier(str(path)))
