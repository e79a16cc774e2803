"""Computing the measures that `config.measures` lists."""

from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.speech.segments.pieces import Piece


@dataclass
class PieceAudio:
    """What a measure may ask for. Each is read once, and only if one does."""

    piece: Piece
    clip: Clip
    shard: FeatureShard

    @cached_property
    def features(self) -> NDArray[np.float32]:
        return self.shard.rows(self.piece.utterance, self.piece.rows)

    @cached_property
    def samples(self) -> NDArray[np.float32]:
        """Mono, at the rate of the piece's source."""
        from corpusmill.formats.audio.embedded import unpacked

        with unpacked([self.clip]) as [clip]:
            return samples_of(self.piece, clip, self.piece.source.sample_rate)


def measured(piece: Piece, clip: Clip, shard: FeatureShard, functions: dict[str, str]) -> Piece:
    audio = PieceAudio(piece, clip, shard)
    found = {name: resolve_name(function)(piece, audio) for name, function in functions.items()}
    return replace(piece, measures={k: float(v) for k, v in found.items() if v is not None})


def samples_of(piece: Piece, clip: Clip, sample_rate: int) -> NDArray[np.float32]:
    from corpusmill.formats.audio.decoding import load_clip  # Late: most jobs decode nothing.

    if piece.is_segment:
        clip = replace(clip, offset_s=piece.start_s, duration_s=piece.duration_s)
    try:
        return load_clip(replace(clip, channel=piece.source.channel), sample_rate).samples
    except RecordError as error:
        if error.reason != "silent_audio":  # A segment may be silent where its recording is not.
            raise
        return np.zeros(round(piece.duration_s * sample_rate), np.float32)


def duration_s(piece: Piece, audio: PieceAudio) -> float:
    return piece.duration_s


def score(piece: Piece, audio: PieceAudio) -> float | None:
    return piece.score if piece.words else None


def confidence(piece: Piece, audio: PieceAudio) -> float | None:
    return piece.evidence if piece.origin == "recognised" else None


def agreement(piece: Piece, audio: PieceAudio) -> float | None:
    return None if piece.origin == "recognised" else piece.evidence
