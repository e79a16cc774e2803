"""What a pretrained encoder makes of a shard's audio.

encoder.json   the `EncoderInfo`
index.jsonl    an `EncodingEntry` for each utterance
rows.f16       the rows of all utterances, end to end, as little-endian 16-bit floats
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_records, read_versioned, write_records
from corpusmill.formats.features import FRAME_SHIFT_S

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


def read_rows(folder: Path) -> dict[str, StoredRows]:
    """By utterance."""
    width, entries = read_encoder_info(folder).width, read_records(folder / INDEX, EncodingEntry)
    return {entry.id: StoredRows(folder / ROWS, width, entry) for entry in entries}


def copy_encodings(wanted: dict[Path, list[str]], output: Path) -> None:
    """Write a folder that has these utterances of each of several folders."""
    output.mkdir()
    shutil.copyfile(next(iter(wanted)) / HEADER, output / HEADER)
    entries, written = [], 0
    with (output / ROWS).open("wb") as file:
        for folder, ids in wanted.items():
            for rows in filter(None, map(read_rows(folder).get, ids)):
                entries.append(replace(rows.entry, first_row=written))
                written += len(rows)
                file.writelines(
                    rows[n : n + _BLOCK_ROWS].data for n in range(0, len(rows), _BLOCK_ROWS)
                )
    write_records(output / INDEX, entries)


def mean_row(utterances: Sequence[Rows]) -> NDArray[np.float32]:
    blocks = (
        rows[first : first + _BLOCK_ROWS].astype(np.float32).sum(axis=0)
        for rows in utterances
        for first in range(0, len(rows), _BLOCK_ROWS)
    )
    return (sum(blocks, np.zeros(1)) / sum(map(len, utterances))).astype(np.float32)


def read_encoder_info(folder: Path) -> EncoderInfo:
    return EncoderInfo(**read_versioned(folder / HEADER, "an encoder's output", VERSION)["encoder"])
