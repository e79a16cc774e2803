"""Changing an example at random, so that an hour of speech is not learned by heart."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from corpusmill.speech.recogniser.examples import Example

Floats = NDArray[np.float32]

_TEMPO, _WARP = 0.1, 0.06
_SHUFFLED, _MIXED = 0.5, 0.4  # Shares of the examples.
_SURE_SCORE, _MIN_FRAMES = 0.7, 10
_QUIETER_NATS = (2.5, 6.0)
_NATS = 3  # To one unit of levelled filterbanks.
_CONTRAST, _TILT = 0.15, 0.1
_BAND_MASKS, _MOST_BANDS = 2, 15
_MASKED_TIME, _MOST_FRAMES = 0.12, 18
_MASKED_VALUES, _WITHOUT_STARTER = 0.15, 0.3
_ENCODER_MASKING = 2  # Its rows tell of their neighbours too, and nothing else changes them.


def retimed(one: Example, draw: Generator) -> tuple[NDArray[np.intp], str]:
    """Its frames at another tempo, and their text, perhaps with the words in another order.

    A word that fits its audio badly may be wrong, so the worse it fits the more often it goes.
    """
    frames = np.arange(draw.random(), one.length, draw.uniform(1 - _TEMPO, 1 + _TEMPO))
    frames, words = frames.astype(int).clip(max=one.length - 1), one.text.split()
    if not one.word_edges:
        return frames, " ".join(words)
    before, *parts, after = np.split(frames, np.searchsorted(frames, one.word_edges))
    order = draw.permutation(len(words)) if draw.random() < _SHUFFLED else np.arange(len(words))
    if one.word_scores:
        believed = order[np.take(one.word_scores, order) >= draw.uniform(0, _SURE_SCORE)]
        order = believed if sum(len(parts[n]) for n in believed) >= _MIN_FRAMES else order
    spliced = np.hstack([before, *(parts[n] for n in order), after])
    return spliced, " ".join(words[n] for n in order)


def recoloured(fbank: Floats, other: NDArray[np.float16], draw: Generator) -> Floats:
    """With another vocal tract and microphone, perhaps another voice behind, and bands hidden."""
    bins = np.arange(fbank.shape[1])
    fbank = fbank[
        :, (bins * draw.uniform(1 - _WARP, 1 + _WARP)).round().astype(int).clip(max=bins[-1])
    ]
    if draw.random() < _MIXED:
        behind = other[(np.arange(len(fbank)) + draw.integers(len(other))) % len(other)]
        quieter = _NATS * behind.astype(np.float32) - draw.uniform(*_QUIETER_NATS)
        fbank[:] = np.log(np.exp(_NATS * fbank) + np.exp(quieter)) / _NATS
    fbank *= draw.uniform(1 - _CONTRAST, 1 + _CONTRAST)
    fbank += np.cos(np.outer(bins, range(4)) * np.pi / len(bins)) @ draw.normal(0, _TILT, 4)
    for width in draw.integers(_MOST_BANDS, size=_BAND_MASKS):
        first = draw.integers(len(bins) - width)
        fbank[:, first : first + width] = 0
    return fbank


def masked(fbank: Floats, encoded: Floats, draw: Generator) -> Floats:
    """Hide some moments of `fbank`, and return the weights that do so for `encoded`."""
    kept, step = np.zeros_like(encoded), len(fbank) // len(encoded)
    times = 1 if fbank.size else _ENCODER_MASKING
    hidden = times * _MASKED_VALUES
    if not (fbank.size and draw.random() < _WITHOUT_STARTER):
        kept[:] = (draw.random(kept.shape[1]) > hidden) / (1 - hidden)
    masks = draw.poisson(times * _MASKED_TIME * len(fbank) / (_MOST_FRAMES / 2))
    for first in draw.integers(len(kept), size=masks):
        end = first + draw.integers(1, _MOST_FRAMES // step)
        fbank[first * step : end * step] = kept[first:end] = 0
    return kept
