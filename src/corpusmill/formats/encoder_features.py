"""What a pretrained encoder makes of a shard's audio.

encoder.json   the `EncoderInfo`
index.jsonl    an `EncodingEntry` for each utterance
rows.f16       the rows of all utterances, end to end, as little-endian 16-bit floats
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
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

_BLOCK_ROWS = 10_000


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
class StoredRows:
    """One utterance's rows, read when they are sliced. A mapped file would stay in memory."""

    file: Path
    width: int
    entry: EncodingEntry

    def __len__(self) -> int:
        return self.entry.rows

    def __getitem__(self, rows: slice) -> NDArray[np.float16]:
        first, end, _ = rows.indices(len(self))
        offset = (self.entry.first_row + first) * self.width * DTYPE.itemsize
        values = np.fromfile(self.file, DTYPE, (end - first) * self.width, offset=offset)
        return values.reshape(-1, self.width)


Rows = StoredRows | NDArray[np.float16]


@dataclass(frozen=True)
class Encoding:
    """Of one utterance."""

    info: EncoderInfo
    rows: Rows
    mean: NDArray[np.float32]
    """Of its speaker."""

    def frames(self, numbers: NDArray[np.intp]) -> NDArray[np.float32]:
        """The rows, less their mean, interpolated at these feature frames, which are in order."""
        times_s = (numbers + 0.5) * FRAME_SHIFT_S
        places = ((times_s - self.info.first_s) / self.info.shift_s).clip(0, len(self.rows) - 1)
        first, last = int(places[0]), int(np.ceil(places[-1]))
        rows = self.rows[first : last + 1].astype(np.float32) - self.mean
        below, above = (side(places).astype(int) - first for side in (np.floor, np.ceil))
        share = (places % 1).astype(np.float32)[:, None]
        return rows[below] * (1 - share) + rows[above] * share


class EncodedShard:
    def __init__(self, folder: Path, transcripts: Iterable[Transcript]) -> None:
        self.info = read_encoder_info(folder)
        entries = read_records(folder / INDEX, EncodingEntry)
        self._rows = {e.id: StoredRows(folder / ROWS, self.info.width, e) for e in entries}
        self._speakers = {t.id: t.speaker for t in transcripts if t.id in self._rows}
        self._spoken: dict[str, list[Rows]] = defaultdict(list)
        for utterance, speaker in self._speakers.items():
            self._spoken[speaker].append(self._rows[utterance])
        self._means: dict[str, NDArray[np.float32]] = {}

    def __getitem__(self, utterance: str) -> Encoding:
        speaker = self._speakers[utterance]
        if speaker not in self._means:
            self._means[speaker] = mean_row(self._spoken[speaker])
        return Encoding(self.info, self._rows[utterance], self._means[speaker])


def mean_row(utterances: Sequence[Rows]) -> NDArray[np.float32]:
    blocks = (
        rows[first : first + _BLOCK_ROWS].astype(np.float32).sum(axis=0)
        for rows in utterances
        for first in range(0, len(rows), _BLOCK_ROWS)
    )
    return (sum(blocks, np.zeros(1)) / sum(map(len, utterances))).astype(np.float32)


def read_encoder_info(folder: Path) -> EncoderInfo:
    return EncoderInfo(**read_versioned(folder / HEADER, "an encoder's output", VERSION)["encoder"])
