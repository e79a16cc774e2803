"""Noticing subtitles that are seconds out of step, by how they follow their audio's loudness."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.documents.cues import MARGIN_S
from corpusmill.corpora.files.audio_facts import audio_fact
from corpusmill.formats.audio.files import AudioFile
from corpusmill.workflow.planning.cache import ScanCache

_STEP_S, _HEARD_S, _REACH_S = 0.1, 120, 60
_HOUR_S = 3600
_LEAST_FIT, _LEAST_GAIN = 0.3, 0.15  # These are correlations.

_Spans = Sequence[tuple[float, float]]


def lag_of(audio: str, cues: _Spans, cache: ScanCache) -> float:
    """The seconds by which they are late, or 0 if no lag fits clearly better than none.

    It listens to two minutes at each end, since a wrong frame rate shows only at the last.
    """
    return audio_fact(cache, audio, _worst_lag, cues) or 0.0


def _worst_lag(file: AudioFile, cues: _Spans) -> float:
    length_s = file.info.samples / file.info.sample_rate
    if cues[0][0] >= max(_HOUR_S, length_s):  # Video editors start at 01:00:00.
        return cues[0][0] // _HOUR_S * _HOUR_S
    starts_s = cues[0][0] - _HEARD_S / 4, cues[-1][1] - _HEARD_S
    places = sorted({max(0.0, min(start_s, length_s - _HEARD_S)) for start_s in starts_s})
    return max((_lag(_levels(file, at_s), at_s, cues) for at_s in places), key=abs)


def _levels(file: AudioFile, start_s: float) -> NDArray[np.float64]:
    rate = file.info.sample_rate
    with file.open() as stream:
        stream.seek(round(start_s * rate))
        blocks = (stream.read(round(_STEP_S * rate)) for _ in range(round(_HEARD_S / _STEP_S)))
        # Differences stress the frequencies of speech over rumble and bass.
        powers = [np.square(np.diff(one, axis=0)).mean() for one in blocks if len(one) > 1]
    levels = np.log(np.nan_to_num(np.array(powers or [0], np.float64)) + 1e-12)
    return levels.clip(*np.percentile(levels, [10, 70]))


def _lag(levels: NDArray[np.float64], start_s: float, cues: _Spans) -> float:
    reach = round(_REACH_S / _STEP_S)
    shown = np.zeros(len(levels) + 2 * reach)
    for span in cues:
        first, end = (max(0, round((time_s - start_s) / _STEP_S) + reach) for time_s in span)
        shown[first:end] = 1
    margin = round(MARGIN_S / _STEP_S)
    if np.convolve(shown, np.ones(2 * margin + 1), "same")[reach:-reach].all():
        return 0.0  # The words are looked for in all of this audio anyway.
    shares = np.correlate(shown, np.ones(len(levels))) / len(levels)
    spreads = np.sqrt(shares * (1 - shares)) * levels.std() * len(levels)
    fits = np.correlate(shown, levels - levels.mean()) / np.maximum(spreads, 1e-6)
    lags_s = (np.arange(len(fits)) - reach) * _STEP_S
    as_it_is = fits[np.abs(lags_s) <= MARGIN_S].max()
    is_clear = fits.max() >= max(_LEAST_FIT, as_it_is + _LEAST_GAIN)
    return round(float(lags_s[fits.argmax()]), 1) if is_clear else 0.0
