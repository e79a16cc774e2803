"""How well a text's letters follow the sound of a stretch of speech, in any language.

This runs while the build is planned, before there is an aligner, so its model is a small table.
"""

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The mean `_frames` of each group of letters, in Dutch, French, German, Spanish and Swahili.
_SOUNDS = {
    "a": (0.2, -0.5, -0.2, 0.6, 0.5, -0.2, -0.1),
    "e": (-0.1, 0.0, 0.0, -0.4, 0.1, 0.2, 0.1),
    "ijy": (-0.4, 0.4, -0.1, -0.8, -0.3, 0.5, 0.3),
    "o": (-0.3, 0.4, 0.6, 0.9, -0.7, -0.7, -0.5),
    "uw": (-0.6, 0.5, 0.6, 0.5, -0.5, -0.6, -0.4),
    "lr": (-0.5, 0.1, 0.1, -0.1, 0.2, -0.1, -0.2),
    "mn": (-0.9, 1.1, -0.1, 0.0, -0.3, -0.4, -0.4),
    "csxz": (-1.0, -0.7, -0.8, -0.4, -0.2, 0.3, 1.8),
    "fh": (-1.3, -0.3, -0.4, 0.1, 0.2, 0.0, 0.4),
    "kpqt": (-1.5, -0.3, -0.3, 0.1, 0.1, 0.0, 0.3),
    "bdgv": (-1.3, 0.1, -0.2, 0.0, 0.0, -0.1, 0.2),
}
_GROUPS = {letter: group for group, letters in enumerate(_SOUNDS) for letter in letters}
_BANDS_HZ = (80, 400, 800, 1400, 2200, 3400, 7800)
_STEP_S, _WINDOW_S = 0.03, 0.05
_MARGIN_FRAMES = 3
_SHAPE_WEIGHT = 0.7
_LEAST_ODDS = 0.4  # A pause, or a letter that is said otherwise, rules nothing out.
_DECOYS = 15


def letter_odds(samples: Floats, rate: int) -> Floats:
    """A row for each frame of speech, with a column for each group of letters."""
    if len(samples) < _WINDOW_S * rate:
        return np.empty((0, len(_SOUNDS)))
    distances = np.square(_frames(samples, rate)[:, None] - [*_SOUNDS.values()]).sum(axis=2)
    odds = np.exp(distances.min(axis=1, keepdims=True) - distances)
    return odds / odds.mean(axis=1, keepdims=True) + _LEAST_ODDS


def fits_of(texts: list[str], odds: list[Floats]) -> list[float]:
    """By how many standard deviations each text fits its stretch better than the others' words do.

    The decoys are as long as the text and in its language, so text that was not said scores 0.
    """
    spelled = [[*filter(None, map(_groups, anyascii(text).lower().split()))] for text in texts]
    words = [word for text in spelled for word in text]
    letters = np.array([group for word in words for group in word])
    starts = np.cumsum([0, *map(len, words)])
    firsts = np.cumsum([0, *map(len, spelled)])
    shifts = np.unique(np.arange(_DECOYS + 1) * len(words) // (_DECOYS + 1))
    fits = []
    for first, end, frames in zip(firsts, firsts[1:], odds, strict=False):
        if size := starts[end] - starts[first]:
            places = starts[(first + shifts) % len(words), None] + np.arange(size)
            scores = _log_likelihoods(letters[places % len(letters)], frames)
            fits.append(float((scores[0] - scores.mean()) / (scores.std() + 1e-3)))
    return fits


def _groups(word: str) -> list[int]:
    return [_GROUPS[letter] for letter in word if letter in _GROUPS]


def _frames(samples: Floats, rate: int) -> Floats:
    """The loudness and the shape of the spectrum, from the first loud frame to the last."""
    window = np.hanning(round(_WINDOW_S * rate))
    cut = np.lib.stride_tricks.sliding_window_view(samples, len(window))[:: round(_STEP_S * rate)]
    bands = np.digitize(np.fft.rfftfreq(len(window), 1 / rate), _BANDS_HZ)
    powers = np.square(np.abs(np.fft.rfft(cut * window)))
    powers = np.column_stack([powers[:, bands == n].sum(axis=1) for n in range(1, len(_BANDS_HZ))])
    logs = np.log(powers + np.percentile(powers, 90, axis=0) / 100 + 1e-12)
    levels = logs.mean(axis=1)
    loud = np.flatnonzero(levels >= np.percentile(levels, [10, 90]).mean())
    logs -= logs[loud].mean(axis=0)
    logs = logs[max(0, loud[0] - _MARGIN_FRAMES) : loud[-1] + _MARGIN_FRAMES + 1]
    logs /= logs.std(axis=0) + 1e-6
    loudness = logs.mean(axis=1, keepdims=True)
    shapes = logs - loudness
    return np.hstack([loudness, _SHAPE_WEIGHT * shapes / (shapes.std() + 1e-6)])


def _log_likelihoods(texts: NDArray[np.int_], odds: Floats) -> Floats:
    """The forward algorithm, for texts of one length. They share a scale, which is left out."""
    reached = np.zeros((len(texts), texts.shape[1] + 1))
    reached[:, 1] = 1
    for frame in odds:
        reached[:, 1:] = (reached[:, 1:] + reached[:, :-1]) * frame[texts]
        reached /= reached.max()
    return np.log(reached[:, -1] + np.finfo(float).tiny)
