"""An alignment to look at and listen to: its audio and spectrogram, as data URIs."""

import logging
from base64 import b64encode
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
import soundfile
from matplotlib.image import imsave
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corpusmill.formats.audio import load_clip
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.speech.export.pieces import Piece, TimedWord

log = logging.getLogger(__name__)

_MAX_S = 30.0
_MAX_WORDS = 200
_RATE = 16000
_PEAK = 2**11 - 1  # Twelve bits sound clean, and take FLAC little more than half the space.
_WINDOW, _HOP = 256, 100
_RANGE_DB = 60


@dataclass(frozen=True)
class Excerpt:
    piece: Piece
    start_s: float
    """In the audio file."""
    duration_s: float
    words: list[TimedWord]
    """Timed from the start of the excerpt."""
    audio: str
    spectrogram: str


def excerpt_of(piece: Piece) -> Excerpt | None:
    """The piece, or the stretch of a long one around its worst word. None if its audio is gone."""
    start_s, source = _start_s(piece), piece.source
    wanted_s = min(_MAX_S, piece.end_s - start_s)
    is_command = source.is_command
    clip = Clip(piece.id, source.path, "", wanted_s, start_s, wanted_s, source.channel, is_command)
    try:
        samples = load_clip(clip, _RATE).samples
    except RecordError as error:
        log.warning("The report cannot play %s: %s", piece.id, error)
        return None
    samples = np.pad(samples, (0, max(0, _HOP - len(samples))))
    samples /= max(float(np.abs(samples).max()), 1e-3)
    words = [
        replace(word, start=max(0, word.start - start_s), end=min(wanted_s, word.end - start_s))
        for word in piece.words
        if word.end >= start_s and word.start <= start_s + wanted_s
    ]
    length_s = len(samples) / _RATE
    return Excerpt(piece, start_s, length_s, words[:_MAX_WORDS], _flac(samples), _picture(samples))


def _start_s(piece: Piece) -> float:
    worst = min(piece.words, key=lambda word: word.score)
    return max(piece.start_s, min(worst.start - _MAX_S / 2, piece.end_s - _MAX_S))


def _flac(samples: NDArray[np.float32]) -> str:
    """Every browser plays FLAC, and seeks in it to the sample, which lossy codecs do not."""
    file = BytesIO()
    soundfile.write(file, np.round(samples * _PEAK).astype(np.int16) << 4, _RATE, format="FLAC")
    return _data_uri("audio/flac", file)


def _picture(samples: NDArray[np.float32]) -> str:
    """Column n is centred on the middle of hop n, so that the picture spans the audio exactly."""
    emphasised = np.append(samples[0], samples[1:] - 0.97 * samples[:-1])
    frames = sliding_window_view(np.pad(emphasised, (_WINDOW - _HOP) // 2), _WINDOW)[::_HOP]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) + 1e-5)
    top = max(float(np.quantile(decibels, 0.999)), -20)
    file = BytesIO()
    options = {"format": "jpeg", "origin": "lower", "pil_kwargs": {"quality": 70}}
    imsave(file, decibels.T[1:], top - _RANGE_DB, top, "magma", **options)  # type: ignore[arg-type]
    return _data_uri("image/jpeg", file)


def _data_uri(media_type: str, file: BytesIO) -> str:
    return f"data:{media_type};base64,{b64encode(file.getvalue()).decode()}"
