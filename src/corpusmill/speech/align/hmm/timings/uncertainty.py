"""How far off each word's start and end are likely to be.

A boundary's posterior alone says too little, because the model does not know where it is wrong.
So the log of the expected error is a weighted sum of several signs of doubt. The weights were
fitted to the errors of the benchmarks' tuning part, as the scale of an exponential distribution.
"""

from statistics import median

import numpy as np

from corpusmill.speech.align.hmm.arrays import Reals
from corpusmill.speech.align.hmm.decoding.decode import Placement

_BASE = 1.35
_OWN_SPREAD, _USUAL_SPREAD = 0.97, 0.25
_BESIDE_PAUSE = 0.28, 0.72  # A start, and an end, which dies away.
_SLOWNESS, _LOSS = 0.24, 0.19
_MOST_MS = 2000  # The fit has too few larger errors to go by.


def uncertainties_ms(placed: Placement, losses: list[float]) -> list[tuple[int, int] | None]:
    """For each word's start and end. `losses` are those of `Word.loss`."""
    graph, found = placed.graph, list[tuple[int, int] | None]([None] * len(losses))
    spans = graph.spans(placed.states)
    (spoken,) = np.nonzero(spans[:, 1] > spans[:, 0])
    if placed.deviations is None or not len(spoken):
        return found
    spans, spreads = spans[spoken], placed.deviations[spoken]
    pauses = np.diff(np.concatenate([[0], spans.ravel(), [len(placed.states)]]))[::2] > 0
    entered = graph.groups[placed.states]
    phones = np.maximum(entered[spans[:, 1] - 1] - entered[spans[:, 0]], 0) + 1
    paces = np.log((spans[:, 1] - spans[:, 0] + 1) / phones)
    logs = (
        _BASE
        + _OWN_SPREAD * np.log(spreads + 0.5)
        + _USUAL_SPREAD * np.log(median(spreads.ravel().tolist()) + 0.1)
        + _BESIDE_PAUSE * np.array([pauses[:-1], pauses[1:]]).T
        + _SLOWNESS * _either_side(paces - median(paces.tolist())).max(axis=0).clip(0)
        + _LOSS * np.log1p(_either_side(np.take(losses, spoken)).sum(axis=0))
    )
    errors_ms = np.ceil(np.exp(logs).clip(max=_MOST_MS)).astype(int).tolist()
    for number, (start_ms, end_ms) in zip(spoken.tolist(), errors_ms, strict=True):
        found[number] = start_ms, end_ms
    return found


def _either_side(values: Reals) -> Reals:
    """From a value for each word, those of the words before and after each start and end."""
    wide = np.concatenate([[0], values, [0]])
    return np.array([[wide[:-2], wide[1:-1]], [wide[1:-1], wide[2:]]]).transpose(0, 2, 1)
