"""Finding the speakers who have a channel of their own, as with a microphone each."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.files.audio_facts import audio_fact
from corpusmill.corpora.speech.entries import Entry
from corpusmill.formats.audio.files import AudioFile
from corpusmill.workflow.planning.cache import ScanCache

_STEP_S = 0.25
_MOST_STEPS = 80
_OWN_DB = 12
"""How much more a speaker must favour a channel than some other speaker does."""
_SHARED_DB = 6
"""Nobody else may favour it this much more."""
_DEAD_DB = -10
"""A channel this far below the others may hold only noise, which favours a quiet speaker."""

_Stretches = dict[str, list[tuple[float, float]]]


def own_channels(entries: list[Entry], cache: ScanCache) -> dict[str, int]:
    """By speaker, for the utterances of one recording. It listens to 20 s of each at most."""
    spoken: _Stretches = {}
    for entry in entries:
        if entry.duration_s is None or entry.voices:
            return {}
        span = entry.offset_s, entry.offset_s + entry.duration_s
        spoken.setdefault(entry.speaker, []).append(span)
    if len(spoken) < 2:
        return {}
    return audio_fact(cache, entries[0].audio, _favoured_channels, spoken) or {}


def _favoured_channels(file: AudioFile, spoken: _Stretches) -> dict[str, int]:
    if file.info.channels == 1:
        return {}
    energies = {name: _energies(file, _moments(name, spoken, file)) for name in spoken}
    heard = {name: energy for name, energy in energies.items() if energy.any()}
    if not heard:
        return {}
    # Each channel against the rest, and then each speaker against the others, so no gain matters.
    shares = np.array([energy / energy.sum() for energy in heard.values()]).clip(1e-6, 1 - 1e-6)
    levels = 10 * np.log10(shares / (1 - shares))
    leads = levels - levels.min(axis=0)
    is_own = (leads >= _OWN_DB) & (levels > levels.max(axis=0) - _SHARED_DB) & (levels > _DEAD_DB)
    best = np.where(is_own, leads, 0).argmax(axis=1)
    return {name: int(best[row]) for row, name in enumerate(heard) if is_own[row].any()}


def _moments(speaker: str, spoken: _Stretches, file: AudioFile) -> list[float]:
    """The starts of steps, spread over the speech, in which nobody else talks if there are any."""
    length_s = file.info.samples / file.info.sample_rate
    others = sorted(span for name, spans in spoken.items() if name != speaker for span in spans)
    reached = [0.0, *accumulate((end for _, end in others), max)]
    steps = list(_steps(spoken[speaker], length_s))
    steps = [s for s in steps if reached[bisect_left(others, (s + _STEP_S,))] <= s] or steps
    return steps[:: 1 + len(steps) // _MOST_STEPS]


def _steps(spans: list[tuple[float, float]], length_s: float) -> Iterator[float]:
    for start_s, end_s in spans:
        yield from np.arange(max(0, start_s), min(end_s, length_s) - _STEP_S, _STEP_S).tolist()


def _energies(file: AudioFile, moments: list[float]) -> NDArray[np.float64]:
    rate, total = file.info.sample_rate, np.zeros(file.info.channels)
    with file.open() as stream:
        for start_s in moments:
            stream.seek(round(start_s * rate))
            total += np.square(stream.read(round(_STEP_S * rate), always_2d=True)).sum(axis=0)
    return total if np.isfinite(total).all() else np.zeros_like(total)
