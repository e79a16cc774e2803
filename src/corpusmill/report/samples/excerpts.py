"""An alignment to look at and listen to: its audio and spectrogram, as data URIs."""

import logging
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import soundfile
from matplotlib.image import imsave
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corpusmill.formats.rejections import RecordError
from corpusmill.report.figures.speech import name_of
from corpusmill.report.samples.listening import Track
from corpusmill.speech.segments.pieces import Piece, TimedWord

log = logging.getLogger(__name__)

_MAX_S = 30.0
_MAX_WORDS = 200
_LEAST_SUSPECT_S = 8.0  # Text that was never spoken has a few frames, which say nothing alone.
_RATE = 16000
_PEAK = 2**11 - 1  # Twelve bits sound clean, and take FLAC little more than half the space.
_WINDOW, _HOP = 256, 100
_RANGE_DB = 60


@dataclass(frozen=True)
class Sound:
    start_s: float
    """In the audio file."""
    duration_s: float
    audio: str
    spectrogram: str

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s


@dataclass(frozen=True)
class Excerpt:
    """What the player shows. All times are those of the audio file."""

    name: str
    speaker: str
    start_s: float
    end_s: float
    """The sound may hold the audio around these, or only part of what lies between."""
    sound: Sound
    words: list[TimedWord]
    score: float | None = None
    suspect: bool = False


def excerpt_of(piece: Piece) -> Excerpt | None:
    """The piece, or the stretch of a long one around its worst word. None if its audio is gone."""
    start_s, end_s = _stretch(piece)
    try:
        sound = sound_of(Track.of(piece.source), start_s, end_s)
    except RecordError as error:
        log.warning("The report cannot play %s: %s", piece.id, error)
        return None
    words = [word for word in piece.words if word.end >= start_s and word.start <= end_s]
    facts = name_of(piece), piece.speaker, piece.start_s, piece.end_s
    return Excerpt(*facts, sound, words[:_MAX_WORDS], piece.score, piece.suspect)


def sound_of(track: Track, start_s: float, end_s: float) -> Sound:
    """At full volume."""
    start_s = max(0.0, start_s)
    samples, _ = track.read(start_s, end_s, _RATE)
    samples = np.pad(samples, (0, max(0, _HOP - len(samples))))
    samples /= max(float(np.abs(samples).max()), 1e-3)
    return Sound(start_s, len(samples) / _RATE, _flac(samples), _picture(samples))


def _stretch(piece: Piece) -> tuple[float, float]:
    if piece.duration_s > _MAX_S:
        worst = min(piece.words, key=lambda word: (bool(word.role), word.score))
        start_s = max(piece.start_s, min(worst.start - _MAX_S / 2, piece.end_s - _MAX_S))
        return start_s, start_s + _MAX_S
    needs_context = piece.suspect and piece.id != piece.utterance
    margin_s = needs_context * max(0, _LEAST_SUSPECT_S - piece.duration_s) / 2
    return piece.start_s - margin_s, piece.end_s + margin_s


def _flac(samples: NDArray[np.float32]) -> str:
    """Every browser decodes FLAC, and it adds no delay, as lossy codecs do."""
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
