"""What a pretrained encoder makes of a shard's audio.

encoder.json   the `EncoderInfo`
index.jsonl    an `EncodingEntry` for each utterance
rows.f16       the rows of all utterances, end to end, as little-endian 16-bit floats
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_records, read_versioned
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.records import Transcript

HEADER, INDEX, ROWS = "encoder.json", "index.jsonl", "rows.f16"
VERSION = 1
DTYPE = np.dtype("<f2")


@dataclass(frozen=True, slots=True)
class EncoderInfo:
    name: str
    """On the Hugging Face hub, or the model's folder."""
    revision: str
    """The hub's commit, or a digest of the folder."""
    width: int
    shift_s: float
    first_s: float
    """The time at the middle of the first row."""


@dataclass(frozen=True, slots=True)
class EncodingEntry:
    id: str
    first_row: int
    rows: int


@dataclass(frozen=True)
class Encoding:
    """Of one utterance."""

    info: EncoderInfo
    file: Path
    entry: EncodingEntry
    mean: NDArray[np.float32]
    """Of its speaker."""

    def frames(self, numbers: NDArray[np.intp]) -> NDArray[np.float32]:
        """The rows, less their mean, interpolated at these feature frames, which are in order."""
        times_s = (numbers + 0.5) * FRAME_SHIFT_S
        places = ((times_s - self.info.first_s) / self.info.shift_s).clip(0, self.entry.rows - 1)
        first, last = int(places[0]), int(np.ceil(places[-1]))
        rows = (
            _read(self.file, self.info, self.entry.first_row + first, last - first + 1) - self.mean
        )
        below, above = (side(places).astype(int) - first for side in (np.floor, np.ceil))
        share = (places % 1).astype(np.float32)[:, None]
        return rows[below] * (1 - share) + rows[above] * share


class EncodedShard:
    def __init__(self, folder: Path, transcripts: Iterable[Transcript]) -> None:
        self.info = read_encoder_info(folder)
        self._file = folder / ROWS
        self._entries = {entry.id: entry for entry in read_records(folder / INDEX, EncodingEntry)}
        self._speakers = {t.id: t.speaker for t in transcripts if t.id in self._entries}
        self._spoken: dict[str, list[EncodingEntry]] = defaultdict(list)
        for utterance, speaker in self._speakers.items():
            self._spoken[speaker].append(self._entries[utterance])
        self._means: dict[str, NDArray[np.float32]] = {}

    def __getitem__(self, utterance: str) -> Encoding:
        speaker = self._speakers[utterance]
        if speaker not in self._means:
            self._means[speaker] = self._mean(self._spoken[speaker])
        return Encoding(self.info, self._file, self._entries[utterance], self._means[speaker])

    def _mean(self, entries: list[EncodingEntry], block: int = 10_000) -> NDArray[np.float32]:
        total = np.zeros(self.info.width)
        for entry in entries:
            for row in range(0, entry.rows, block):
                count = min(block, entry.rows - row)
                total += _read(self._file, self.info, entry.first_row + row, count).sum(axis=0)
        return (total / sum(entry.rows for entry in entries)).astype(np.float32)


def read_encoder_info(folder: Path) -> EncoderInfo:
    return EncoderInfo(**read_versioned(folder / HEADER, "an encoder's output", VERSION)["encoder"])


def _read(file: Path, info: EncoderInfo, first: int, count: int) -> NDArray[np.float32]:
    offset = first * info.width * DTYPE.itemsize
    values = np.fromfile(file, DTYPE, count * info.width, offset=offset)
    return values.reshape(count, info.width).astype(np.float32)
