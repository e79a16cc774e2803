"""From stored filterbanks to what the aligner hears, whatever the speaker and the microphone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.features import FeatureShard
from corpusmill.records import Transcript

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

LONG_FRAMES = 3000
"""A recording of more frames is long: it is normalised in a sliding window and cut into segments."""
CEPSTRA = 13

_NATS_PER_DB = np.log(10) / 10
_RANGE_DB = 50  # What is this far below the speech is silence, however it differs.
_MIN_NOISE_DB = 15  # A recording's quietest frames are speech if they are closer than this to it.
_DIGITAL_ZERO = -15.0  # The filterbank's floor is the log of float32's epsilon, -15.9.
_WINDOW_OVERLAP = 2
_MIN_PAUSE_FRAMES = 20  # Longer than the closure of a stop.
_MARGIN_FRAMES = 5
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
        return Heard(values[:, :-CEPSTRA].copy(), values[:, -CEPSTRA:].copy(), _widen(speech))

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
    quiet, loud = np.percentile(level, [5, 95])
    speech = level >= quiet + 0.3 * (loud - quiet)
    return np.hstack([fbank, fbank @ _cosines(fbank.shape[1])]), speech


def _level(fbank: Floats) -> Floats:
    """Log energy, with every band given the same peak so that a hiss counts like a vowel."""
    return np.log(np.exp(fbank - np.percentile(fbank, 95, axis=0).astype(np.float32)).mean(axis=1))


def _raise_floor(fbank: Floats) -> Floats:
    """Make digital silence sound like the recording's own quiet, lest its edge pass for a word's."""
    digital = _dilate(fbank.max(axis=1) < _DIGITAL_ZERO, _WINDOW_OVERLAP)
    live = fbank[~digital]
    if not len(live):
        return fbank
    floor = np.percentile(live, 95, axis=0).astype(np.float32) - np.float32(
        _RANGE_DB * _NATS_PER_DB
    )
    if digital.any():
        level = _level(live)
        quiet, loud = np.percentile(level, [5, 95])
        if loud - quiet > _MIN_NOISE_DB * _NATS_PER_DB:
            room = live[level <= quiet]
            fbank = fbank.copy()
            filling = np.resize(room, (digital.sum(), fbank.shape[1]))
            fbank[digital] = np.maximum(fbank[digital], filling)
    return np.logaddexp(fbank, floor)


def _normalize_sliding(fbank: Floats) -> tuple[Floats, Flags]:
    """Each block by the speech in it and around it, since speakers and rooms change."""
    blocks = [_analyse(block) for block in np.array_split(fbank, len(fbank) // 1500)]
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


def _widen(loud: Flags) -> Flags:
    """Count short dips as speech, and the weak sounds at its edges."""
    speech = loud.copy()
    for start, end in runs(~loud):
        speech[start:end] = end - start < _MIN_PAUSE_FRAMES and start > 0 and end < len(loud)
    return _dilate(speech, _MARGIN_FRAMES)


def _dilate(flags: Flags, frames: int) -> Flags:
    return np.convolve(flags, np.ones(2 * frames + 1))[frames:-frames] > 0


def _slope(values: Floats) -> Floats:
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 4


@cache
def _cosines(bins: int) -> Floats:
    angles = np.outer(np.arange(bins) + 0.5, np.arange(CEPSTRA)) * np.pi / bins
    return (np.cos(angles) * np.sqrt(2 / bins)).astype(np.float32)
