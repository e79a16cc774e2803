"""A shard's features: a Kaldi archive of float matrices, with an index.

feats.ark      the matrices, keyed by utterance
index.jsonl    a `FeatureEntry` for each, in the archive's order
levels.bin     the steps of `audio.levels` for each, from which its parts are measured
rejected.tsv   the utterances whose audio could not be used
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from corpusmill.files import read_records

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FRAME_SHIFT_S = 0.01
FLOAT_BYTES = 4
_MATRIX_HEADER = struct.Struct("<5sbibi")  # "\0BFM ", and two size-prefixed integers

AudioKind = Literal["pcm16_wav", "libsndfile", "other"]
"""Which other readers get the same samples: Kaldi and libsndfile, libsndfile alone, or neither."""


@dataclass(frozen=True, slots=True)
class AudioInfo:
    """A whole audio file, as decoded."""

    sample_rate: int
    channels: int
    samples: int
    kind: AudioKind = "libsndfile"


@dataclass(frozen=True, slots=True)
class FeatureEntry:
    id: str
    offset: int
    """Of the matrix in feats.ark, as an scp line gives it."""
    frames: int
    dim: int
    duration_s: float
    """The clip's decoded length."""
    audio: AudioInfo
    channel: int | None = None
    """The one that the features are of. None: the mean of all channels."""
    steps: tuple[int, int] = (0, 0)
    """The first in levels.bin and their number, which are of the clip at its own speed."""

    def rows_between(self, start_s: float, end_s: float) -> range:
        """The frames of a part of the clip. It has at least one."""
        first = min(round(start_s / FRAME_SHIFT_S), self.frames - 1)
        return range(first, min(max(round(end_s / FRAME_SHIFT_S), first + 1), self.frames))

    def extent(self, start_s: float, end_s: float) -> tuple[range, float]:
        """Those frames and their length, which ends on a frame or with the audio."""
        rows = self.rows_between(start_s, end_s)
        return rows, min(rows.stop * FRAME_SHIFT_S, self.duration_s) - rows.start * FRAME_SHIFT_S


class FeatureShard:
    """Reads one utterance at a time. Frame t starts t frame shifts into the clip."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.archive = folder / "feats.ark"
        self.entries = {e.id: e for e in read_records(folder / "index.jsonl", FeatureEntry)}

    def __contains__(self, utterance: str) -> bool:
        return utterance in self.entries

    def __getitem__(self, utterance: str) -> NDArray[np.float32]:
        return self.rows(utterance, range(self.entries[utterance].frames))

    def rows(self, utterance: str, rows: range) -> NDArray[np.float32]:
        import numpy as np  # Imported late: many short jobs read only the index.

        entry = self.entries[utterance]
        start = entry.offset + _MATRIX_HEADER.size + rows.start * entry.dim * FLOAT_BYTES
        values = np.fromfile(self.archive, np.float32, len(rows) * entry.dim, offset=start)
        return values.reshape(len(rows), entry.dim)


def append_matrix(archive: BinaryIO, key: str, matrix: NDArray[np.float32]) -> int:
    """Write a matrix as Kaldi does, and return its offset."""
    archive.write(f"{key} ".encode())
    offset = archive.tell()
    archive.write(_MATRIX_HEADER.pack(b"\0BFM ", 4, len(matrix), 4, matrix.shape[1]))
    archive.write(matrix.data)
    return offset


def name_at_speed(name: str, speed: float) -> str:
    """As Lhotse names what it perturbs."""
    return name if speed == 1 else f"{name}_sp{speed}"
