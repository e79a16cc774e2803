"""Computing the measures that `config.measures` lists."""

from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.audio.levels import FRAMES_PER_STEP, STEP
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.speech.segments.pieces import Piece


@dataclass
class PieceAudio:
    """What a measure may ask for. Each is read once, and only if one does. `samples` is slow."""

    piece: Piece
    clip: Clip
    shard: FeatureShard
    feature_rate: int
    """The sample rate from which `features` were computed."""

    @cached_property
    def features(self) -> NDArray[np.float32]:
        return self.shard.rows(self.piece.utterance, self.piece.rows)

    @cached_property
    def steps(self) -> NDArray[np.void]:
        """Those of its clip's `levels` that hold its frames."""
        (first, count), rows = self.shard.entries[self.clip.id].steps, self.piece.rows
        start = min(rows[0] // FRAMES_PER_STEP, count - 1)
        end = min(rows[-1] // FRAMES_PER_STEP + 1, count)
        file, offset = self.shard.folder / "levels.bin", (first + start) * STEP.itemsize
        return np.fromfile(file, STEP, end - start, offset=offset)

    @cached_property
    def levels(self) -> NDArray[np.void]:
        """One for each of its frames."""
        first = self.piece.first_frame % FRAMES_PER_STEP
        return self.steps["frames"].ravel()[first : first + self.piece.frames]

    @cached_property
    def samples(self) -> NDArray[np.float32]:
        """Mono, at the rate of the piece's source."""
        from corpusmill.formats.audio.embedded import unpacked

        with unpacked([self.clip]) as [clip]:
            return samples_of(self.piece, clip, self.piece.source.sample_rate)


def measured(audio: PieceAudio, functions: dict[str, str]) -> Piece:
    piece = audio.piece
    found = {name: resolve_name(function)(piece, audio) for name, function in functions.items()}
    return replace(piece, measures={k: float(v) for k, v in found.items() if v is not None})


def samples_of(piece: Piece, clip: Clip, sample_rate: int) -> NDArray[np.float32]:
    from corpusmill.formats.audio.decoding import load_clip  # Late: most jobs decode nothing.

    try:
        return load_clip(piece.part_of(clip), sample_rate).samples
    except RecordError as error:
        if error.reason != "silent_audio":  # A segment may be silent where its recording is not.
            raise
        return np.zeros(round(piece.duration_s * sample_rate), np.float32)
