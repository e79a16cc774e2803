"""Cepstra, an energy-based voice activity detector, and CMVN over each speaker's speech."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from corpusmill.formats.encoder_features import Encoding, mean_row, read_encoder_info, read_rows
from corpusmill.formats.features import FRAME_SHIFT_S, FeatureShard
from corpusmill.formats.speakers import FrozenSpeakers, SpeakerStatistics
from corpusmill.records import Transcript
from corpusmill.speech.align.hmm.acoustics.kernels import row_maxima
from corpusmill.speech.align.hmm.arrays import Flags, Floats, padded, percentiles, runs, sliding

LONG_FRAMES = 3000
"""A longer recording is normalised in a sliding window, and cut into segments."""
CEPSTRA = 13
CEPSTRAL_FEATURES = 3 * CEPSTRA
"""With deltas and delta-deltas."""

_NATS_PER_DB = np.log(10) / 10
_RANGE_DB = 50  # What is this far below the speech is silence, however it differs.
_EMPTY_BAND_DB = 33  # Below the median band. A dull microphone reaches about 25.
_MIN_RISE_DB = 2
_SPEECH_SHARE = 0.15  # Of the way from the noise up to the loud frames, in decibels.
_NOISE_REACH = 100
_SYLLABLE_REACH = 14
_SHAPE_CEPSTRA = 8
_MAX_NOISE_SPREAD = 30  # Gaussian noise has about 6 in 40 bands. A run of clicks has far more.
_HELD_SOUND_DB = 6  # A steady sound this near the loud frames may be a vowel.
_BELOW_ONE_BIT = 0.0  # In log energy of 16-bit samples.
_DIGITAL_SILENCE = np.log(np.finfo(np.float32).eps)
_WINDOW_OVERLAP = 2
_MIN_PAUSE_FRAMES = 20  # Longer than the closure of a stop.
_MIN_DEVIATION = 0.1
_PRIOR_FRAMES = 100  # The weight of a long recording's moments in those of a window.
_KEPT_FRAMES = 200_000  # 42 MB.


@dataclass(frozen=True)
class NormalizedFeatures:
    """One utterance, normalised."""

    fbank: Floats
    cepstra: Floats
    speech: Flags
    """The frames that the voice activity detector passes."""


class _Analysis(NamedTuple):
    values: Floats
    """Filterbanks beside their cepstra."""
    speech: Flags
    is_narrowband: bool


class NormalizedShard:
    """A feature shard in which each speaker's speech has zero mean and unit variance.

    With `frozen` speakers, no utterance depends on another: one that they do not cover is
    normalised alone.
    """

    def __init__(
        self,
        folder: Path,
        transcripts: Iterable[Transcript],
        encoded: Path | None = None,
        frozen: FrozenSpeakers | None = None,
    ) -> None:
        self.stored, self._frozen = FeatureShard(folder), frozen
        self._transcripts = {t.id: t for t in transcripts if t.id in self.stored}
        self._spoken: dict[str, list[Transcript]] = defaultdict(list)
        for transcript in self._transcripts.values():
            self._spoken[transcript.speaker].append(transcript)
        self._encoder = encoded and read_encoder_info(encoded)
        self._rows = read_rows(encoded) if encoded else {}
        self._statistics: dict[str, SpeakerStatistics] = {}
        # A speaker's moments need all of their utterances, which are then asked for in turn.
        self._kept: dict[str, _Analysis] = {}

    def __contains__(self, utterance: str) -> bool:
        return utterance in self._transcripts

    def __getitem__(self, utterance: str) -> Floats:
        """Normalised filterbanks, a row for each frame."""
        return self.normalize(utterance).fbank

    def fbank(self, utterance: str) -> Floats:
        """As stored. What a recogniser passed over is silenced, or a word may stray into music."""
        stored = self.stored[utterance]
        if not (heard := self._transcripts[utterance].heard):
            return stored
        silenced = np.full_like(stored, _DIGITAL_SILENCE)
        for start_s, end_s, _ in heard:
            rows = slice(round(start_s / FRAME_SHIFT_S), round(end_s / FRAME_SHIFT_S))
            silenced[rows] = stored[rows]
        return silenced

    def normalize(self, utterance: str) -> NormalizedFeatures:
        if self._is_long(utterance) or not (speaker := self.statistics(utterance)):
            return normalize_alone(self.fbank(utterance))
        found = self._kept.pop(utterance, None) or _analyse(self.fbank(utterance))
        known = speaker.narrowband if found.is_narrowband else speaker.wideband
        moments = np.array(known) if known else _moments(found)
        return _normalized(_standardize(found.values, moments), found.speech)

    def encoding(self, utterance: str) -> Encoding | None:
        if not self._encoder:
            return None
        rows, speaker = self._rows[utterance], self.statistics(utterance)
        known = speaker and speaker.encoder_mean
        return Encoding(
            self._encoder, rows, np.array(known, np.float32) if known else mean_row([rows])
        )

    def statistics(self, utterance: str) -> SpeakerStatistics | None:
        """Of its speaker."""
        transcript = self._transcripts[utterance]
        if self._frozen:
            return self._frozen.of(transcript)
        if transcript.speaker not in self._statistics:
            self._statistics[transcript.speaker] = self._measure(transcript.speaker)
        return self._statistics[transcript.speaker]

    def _measure(self, speaker: str) -> SpeakerStatistics:
        spoken, sums = self._spoken[speaker], dict[bool, Any]()
        self._kept, frames = {}, 0
        for utterance in (t.id for t in spoken if not self._is_long(t.id)):
            found = _analyse(self.fbank(utterance))
            sums[found.is_narrowband] = sums.get(found.is_narrowband, 0) + _moments(found)
            if (frames := frames + len(found.speech)) <= _KEPT_FRAMES:
                self._kept[utterance] = found
        wide, narrow = (sums[band].tolist() if band in sums else None for band in (False, True))
        rows = [self._rows[t.id] for t in spoken if t.id in self._rows]
        mean = mean_row(rows).tolist() if rows else None
        return SpeakerStatistics(speaker, [t.audio for t in spoken], wide, narrow, mean)

    def _is_long(self, utterance: str) -> bool:
        return self.stored.entries[utterance].frames > LONG_FRAMES


def normalize_alone(fbank: Floats) -> NormalizedFeatures:
    """Normalise an utterance by its own statistics."""
    if len(fbank) > LONG_FRAMES:
        return _normalized(*_normalize_sliding(fbank))
    found = _analyse(fbank)
    return _normalized(_standardize(found.values, _moments(found)), found.speech)


def _normalized(values: Floats, speech: Flags) -> NormalizedFeatures:
    return NormalizedFeatures(
        values[:, :-CEPSTRA].copy(), values[:, -CEPSTRA:].copy(), _bridge_dips(speech)
    )


def with_deltas(cepstra: Floats) -> Floats:
    """Append deltas and delta-deltas."""
    slope = _slope(cepstra)
    return np.hstack([cepstra, slope, _slope(slope)])


def _analyse(fbank: Floats) -> _Analysis:
    live, power = _is_live(fbank), np.exp(fbank)
    rows = slice(None) if live.all() else live  # A slice copies nothing.
    noise, loud = percentiles(power[rows], 20, 95)
    floor = loud * np.float32(10 ** (-_RANGE_DB / 10))
    power += floor
    # The level is the mean of the bands' SNRs, so that a fricative counts as much as a vowel.
    level = sliding(uniform_filter1d, np.log(power[rows] @ (1 / (noise + floor)) / len(noise)), 1)
    if rows is live:
        # Digital silence is replaced by the recording's quietest frames, so that its edge is not
        # taken for a word. With constant frames, the silence model would fit nothing else.
        room = power[live][level <= percentiles(level, 10)]
        power[~live] = np.resize(room, power[~live].shape)
    fbank = np.log(power, out=power)
    speech = live.copy()
    speech[rows] = _stands_out(level, _is_steady_noise(fbank[rows]))
    values = np.hstack([fbank, fbank @ _cosines(fbank.shape[1])])
    return _Analysis(values, speech, _is_narrowband(np.log(loud + floor)))


def _is_narrowband(loud: Floats) -> bool:
    """Whether the top of the spectrum is empty, as it is in audio that was sampled more slowly."""
    top = loud[-(len(loud) // 6) : -1].mean()
    return bool(np.median(loud) - top > _EMPTY_BAND_DB * _NATS_PER_DB)


def _is_live(fbank: Floats) -> Flags:
    """The frames away from digital silence, or all frames if there are no such frames."""
    digital = sliding(maximum_filter1d, row_maxima(fbank) < _BELOW_ONE_BIT, _WINDOW_OVERLAP)
    return digital if digital.all() else ~digital


def _stands_out(level: Floats, steady: Flags) -> Flags:
    """Frames louder than the room, and than any steady noise beside them."""
    # The highest of the nearby minima follows a change in the room's noise, but not the speech.
    room = sliding(maximum_filter1d, sliding(minimum_filter1d, level, _NOISE_REACH), _NOISE_REACH)
    plateaus = np.where(steady, sliding(uniform_filter1d, level, _SYLLABLE_REACH), -np.inf)
    noise = np.maximum(room, sliding(maximum_filter1d, plateaus, _SYLLABLE_REACH))
    rise = _SPEECH_SHARE * (percentiles(level, 95) - room)
    return level > np.maximum(room + rise, noise + _MIN_RISE_DB * _NATS_PER_DB)


def _is_steady_noise(fbank: Floats) -> Flags:
    """Noise differs from one frame to the next as much as over a syllable, and speech does not."""
    shape = (fbank @ _cosines(fbank.shape[1])[:, :_SHAPE_CEPSTRA]).astype(float)
    mean = sliding(uniform_filter1d, shape, _SYLLABLE_REACH)
    spread = sliding(uniform_filter1d, (shape**2).sum(axis=1), _SYLLABLE_REACH) - (mean**2).sum(
        axis=1
    )
    steps = (np.diff(shape, axis=0, prepend=shape[:1]) ** 2).sum(axis=1)
    peak = row_maxima(fbank)
    soft = peak < percentiles(peak, 95) - _HELD_SOUND_DB * _NATS_PER_DB
    return soft & (
        spread < np.minimum(sliding(uniform_filter1d, steps, _SYLLABLE_REACH), _MAX_NOISE_SPREAD)
    )


def _normalize_sliding(fbank: Floats) -> tuple[Floats, Flags]:
    """Normalise each block by the speech in and around it, since speakers and rooms change."""
    live = np.flatnonzero(_is_live(fbank))
    parts = np.array_split(live, max(1, len(live) // (LONG_FRAMES // 2)))
    blocks = [_analyse(block) for block in np.split(fbank, [part[0] for part in parts[1:]])]
    moments = np.array([_moments(block) for block in blocks])
    prior = _PRIOR_FRAMES * moments.sum(axis=0) / moments[:, 0].sum(axis=0)
    values = [
        _standardize(block.values, prior + moments[max(0, i - 1) : i + 2].sum(axis=0))
        for i, block in enumerate(blocks)
    ]
    return np.vstack(values), np.concatenate([block.speech for block in blocks])


def _moments(found: _Analysis) -> NDArray[np.float64]:
    """CMVN statistics of the speech frames. Other frames count only if there is no speech."""
    weights, values64 = np.where(found.speech, 1, 1e-9), found.values.astype(np.float64)
    total = np.full(values64.shape[1], weights.sum())
    return np.array([total, weights @ values64, weights @ (values64 * values64)])


def _standardize(values: Floats, moments: NDArray[np.float64]) -> Floats:
    mean, square = moments[1:] / moments[0]
    deviation = np.sqrt(np.maximum(square - mean**2, _MIN_DEVIATION**2))
    return (values - mean.astype(np.float32)) / deviation.astype(np.float32)


def _bridge_dips(loud: Flags) -> Flags:
    """Count short dips as speech."""
    speech = loud.copy()
    for start, end in runs(~loud):
        speech[start:end] = end - start < _MIN_PAUSE_FRAMES and start > 0 and end < len(loud)
    return speech


def _slope(values: Floats) -> Floats:
    wide = padded(values, 2)
    return (wide[3:-1] - wide[1:-3] + 2 * (wide[4:] - wide[:-4])) / 4


@cache
def _cosines(bins: int) -> Floats:
    angles = np.outer(np.arange(bins) + 0.5, np.arange(CEPSTRA)) * np.pi / bins
    return (np.cos(angles) * np.sqrt(2 / bins)).astype(np.float32)
