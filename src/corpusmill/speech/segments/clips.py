"""Cutting pieces out of the original audio."""

import io
import logging
from collections.abc import Iterator

import numpy as np
import soundfile
from numpy.typing import NDArray

from corpusmill.formats.audio import levels
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.records import Clip
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.segments.measures.measuring import samples_of
from corpusmill.speech.segments.pieces import Piece
from corpusmill.wording import count, first_few

log = logging.getLogger(__name__)

_HIGHEST_PEAK = 0.98
_UNNOTICED_LU = 0.5


def encoded_clips(
    pieces: list[Piece],
    clips: list[Clip],
    sample_rate: int | None,
    format: str,
    loudness_lufs: float | None = None,
    threads: int = 1,
) -> Iterator[tuple[Piece, bytes]]:
    """Each piece with a 16-bit mono file of it, at `sample_rate` or else at its own."""
    wanted, too_quiet = {piece.utterance for piece in pieces}, []
    with unpacked([clip for clip in clips if clip.id in wanted]) as readable:
        clip_of = {clip.id: clip for clip in readable}

        def encode(piece: Piece) -> tuple[Piece, bytes]:
            rate, file = sample_rate or piece.source.sample_rate, io.BytesIO()
            samples = samples_of(piece, clip_of[piece.utterance], rate)
            if loudness_lufs is not None:
                samples, lacking_lu = _levelled(samples, rate, loudness_lufs)
                too_quiet.extend([piece.id] * (lacking_lu > _UNNOTICED_LU))
            whole = np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
            soundfile.write(file, whole, rate, "PCM_16", format=format)
            return piece, file.getvalue()

        yield from ordered_map(encode, pieces, threads)
    if too_quiet:
        log.warning(
            "At %g LUFS, %s would be clipped, and so stayed quieter: %s. A lower "
            "speech.export.loudness_lufs levels them all.",
            *(loudness_lufs, count(len(too_quiet), "clip"), first_few(sorted(too_quiet))),
        )


def warn_if_upsampled(pieces: list[Piece], sample_rate: int | None) -> None:
    lowest = min((piece.source.sample_rate for piece in pieces), default=None)
    if sample_rate and lowest and lowest < sample_rate:
        log.warning(
            "Clips at %d Hz are made from recordings at %d Hz, so their highest frequencies are "
            "empty. speech.export.sample_rate sets their rate.",
            *(sample_rate, lowest),
        )


def _levelled(
    samples: NDArray[np.float32], rate: int, target_lufs: float
) -> tuple[NDArray[np.float32], float]:
    """And the LU that it falls short by. It has one gain, as a voice would learn a limiter."""
    from corpusmill.formats.audio.metering import frames_of  # Imported late, as it needs numba.

    loudest = samples * np.float32(_HIGHEST_PEAK / (np.abs(samples).max(initial=0) or 1))
    frames, gain_db = frames_of(loudest, rate), 0.0
    for _ in range(2):  # The gain moves quiet blocks across the meter's gate.
        if (loudness := levels.loudness_lufs(frames)) is None:
            return samples, 0
        frames["weighted"] *= 10 ** ((target_lufs - loudness) / 10)
        gain_db += target_lufs - loudness
    return loudest * np.float32(10 ** (min(gain_db, 0) / 20)), gain_db
