"""From stored filterbanks to what the aligner hears, whatever the speaker and the microphone."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.features import FeatureShard
from corpusmill.records import Transcript

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

LONG_FRAMES = 3000
"""A longer recording is normalised in a sliding window, and cut into segments."""
CEPSTRA = 13

_NATS_PER_DB = np.log(10) / 10
_RANGE_DB = 50  # What is this far below the speech is silence, however it differs.
_MIN_RISE_DB = 2
_SPEECH_SHARE = 0.15  # Of the way from the noise up to the loud frames, in decibels.
_NOISE_REACH = 100
_BELOW_ONE_BIT = 0.0  # In log energy of 16-bit samples.
_WINDOW_OVERLAP = 2
_MIN_PAUSE_FRAMES = 20  # Longer than the closure of a stop.
_MIN_DEVIATION = 0.1


@dataclass(frozen=True)
class Heard:
    """One utterance, normalised."""

    fbank: Floats
    cepstra: Floats
    speech: Flags
    """Where loudness alone says that somebody may be speaking."""


class NormalizedShard:
    """A feature shard in which each speaker's speech has zero mean and unit variance."""

    def __init__(self, folder: Path, transcripts: Iterable[Transcript]) -> None:
        self.stored = FeatureShard(folder)
        self._speakers = {t.id: t.speaker for t in transcripts if t.id in self.stored}
        self._short: dict[str, list[str]] = defaultdict(list)
        for utterance, speaker in self._speakers.items():
            if self.stored.entries[utterance].frames <= LONG_FRAMES:
                self._short[speaker].append(utterance)
        self._moments: dict[str, NDArray[np.float64]] = {}

    def __contains__(self, utterance: str) -> bool:
        return utterance in self._speakers

    def __getitem__(self, utterance: str) -> Floats:
        """Normalised filterbanks, a row for each frame."""
        return self.hear(utterance).fbank

    def hear(self, utterance: str) -> Heard:
        fbank = self.stored[utterance]
        if len(fbank) > LONG_FRAMES:
            values, speech = _normalize_sliding(fbank)
        else:
            values, speech = _analyse(fbank)
            values = _standardize(values, self._speaker_moments(self._speakers[utterance]))
        return Heard(values[:, :-CEPSTRA].copy(), values[:, -CEPSTRA:].copy(), _bridge_dips(speech))

    def _speaker_moments(self, speaker: str) -> NDArray[np.float64]:
        if speaker not in self._moments:
            parts = [_moments(*_analyse(self.stored[u])) for u in self._short[speaker]]
            self._moments[speaker] = np.sum(parts, axis=0)
        return self._moments[speaker]


def with_deltas(cepstra: Floats) -> Floats:
    """Append each coefficient's slope and curvature."""
    slope = _slope(cepstra)
    return np.hstack([cepstra, slope, _slope(slope)])


def runs(flags: Flags) -> NDArray[np.intp]:
    """The start and end of each run of true values, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _analyse(fbank: Floats) -> tuple[Floats, Flags]:
    """Filterbanks beside their cepstra, and the frames that are loud enough to be speech."""
    fbank = _raise_floor(fbank)
    level = _level(fbank)
    # The highest of the nearby minima follows a change in the room's noise, but not the speech.
    noise = _sliding(np.max, _sliding(np.min, level, _NOISE_REACH), _NOISE_REACH)
    rise = _SPEECH_SHARE * (np.percentile(level, 95) - noise)
    speech = level > noise + np.maximum(rise, _MIN_RISE_DB * _NATS_PER_DB)
    return np.hstack([fbank, fbank @ _cosines(fbank.shape[1])]), speech if speech.any() else ~speech


def _level(fbank: Floats) -> Floats:
    """Smoothed log energy, each band against its own noise so that a hiss counts like a vowel."""
    noise = np.percentile(fbank, 20, axis=0).astype(np.float32)
    return _sliding(np.mean, np.log(np.exp(fbank - noise).mean(axis=1)), 1)


def _raise_floor(fbank: Floats) -> Floats:
    """Make digital silence sound like the recording's own quiet, lest its edge pass for a word."""
    digital = _sliding(np.max, fbank.max(axis=1) < _BELOW_ONE_BIT, _WINDOW_OVERLAP)
    live = fbank[~digital]
    if not len(live):
        return fbank
    if digital.any():
        level = _level(live)
        quiet, loud = np.percentile(level, [10, 95])
        if loud - quiet > 2 * _MIN_RISE_DB * _NATS_PER_DB:
            room = np.resize(live[level <= quiet], (digital.sum(), fbank.shape[1]))
            fbank = fbank.copy()
            fbank[digital] = np.maximum(fbank[digital], room)
    floor = np.percentile(live, 95, axis=0) - _RANGE_DB * _NATS_PER_DB
    return np.logaddexp(fbank, floor.astype(np.float32))


def _normalize_sliding(fbank: Floats) -> tuple[Floats, Flags]:
    """Each block by the speech in it and around it, since speakers and rooms change."""
    blocks = [_analyse(block) for block in np.array_split(fbank, len(fbank) // (LONG_FRAMES // 2))]
    moments = np.array([_moments(*block) for block in blocks])
    values = [
        _standardize(values, moments[max(0, i - 1) : i + 2].sum(axis=0))
        for i, (values, _) in enumerate(blocks)
    ]
    return np.vstack(values), np.concatenate([speech for _, speech in blocks])


def _moments(values: Floats, speech: Flags) -> NDArray[np.float64]:
    chosen = values[speech].astype(np.float64)
    return np.array([(chosen**power).sum(axis=0) for power in range(3)])


def _standardize(values: Floats, moments: NDArray[np.float64]) -> Floats:
    mean, square = moments[1:] / moments[0]
    deviation = np.sqrt(np.maximum(square - mean**2, _MIN_DEVIATION**2))
    return ((values - mean) / deviation).astype(np.float32)


def _bridge_dips(loud: Flags) -> Flags:
    """Count short dips as speech."""
    speech = loud.copy()
    for start, end in runs(~loud):
        speech[start:end] = end - start < _MIN_PAUSE_FRAMES and start > 0 and end < len(loud)
    return speech


def _sliding(reduce: Callable[..., Any], values: NDArray[Any], reach: int) -> NDArray[Any]:
    padded = np.pad(values, reach, mode="edge")
    return reduce(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)


def _slope(values: Floats) -> Floats:
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 4


@cache
def _cosines(bins: int) -> Floats:
    angles = np.outer(np.arange(bins) + 0.5, np.arange(CEPSTRA)) * np.pi / bins
    return (np.cos(angles) * np.sqrt(2 / bins)).astype(np.float32)
