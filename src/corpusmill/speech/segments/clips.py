"""Cutting pieces out of the original audio."""

import io
import logging
from collections.abc import Iterator

import numpy as np
import soundfile

from corpusmill.formats.audio.embedded import unpacked
from corpusmill.parallel import ordered_map
from corpusmill.records import Clip
from corpusmill.speech.segments.measuring import samples_of
from corpusmill.speech.segments.pieces import Piece

log = logging.getLogger(__name__)


def warn_if_upsampled(pieces: list[Piece], sample_rate: int | None) -> None:
    lowest = min((piece.source.sample_rate for piece in pieces), default=None)
    if sample_rate and lowest and lowest < sample_rate:
        log.warning(
            "Clips at %d Hz are made from recordings at %d Hz, so their highest frequencies are "
            "empty. speech.export.sample_rate sets their rate.",
            *(sample_rate, lowest),
        )


def encoded_clips(
    pieces: list[Piece], clips: list[Clip], sample_rate: int | None, format: str, threads: int = 1
) -> Iterator[tuple[Piece, bytes]]:
    """Each piece with a 16-bit mono file of it, at `sample_rate` or else at its own."""
    wanted = {piece.utterance for piece in pieces}
    with unpacked([clip for clip in clips if clip.id in wanted]) as readable:
        clip_of = {clip.id: clip for clip in readable}

        def encode(piece: Piece) -> tuple[Piece, bytes]:
            rate, file = sample_rate or piece.source.sample_rate, io.BytesIO()
            samples = np.rint(samples_of(piece, clip_of[piece.utterance], rate) * 32768)
            soundfile.write(
                file, samples.clip(-32768, 32767).astype(np.int16), rate, "PCM_16", format=format
            )
            return piece, file.getvalue()

        yield from ordered_map(encode, pieces, threads)
