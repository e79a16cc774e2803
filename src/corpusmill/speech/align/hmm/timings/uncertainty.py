"""How far off each word's start and end are likely to be.

A boundary's posterior alone says too little, because the model does not know where it is wrong.
So the log of the expected error is a weighted sum of several signs of doubt. The weights were
fitted to the errors of the benchmarks' tuning part, as the scale of an exponential distribution.
"""

from statistics import median

import numpy as np

from corpusmill.speech.align.hmm.decoding.decode import Placement

_BASE = 1.51
_OWN_SPREAD, _USUAL_SPREAD = 0.83, 0.29
_BESIDE_PAUSE = 0.25, 0.72  # A start, and an end, which dies away.
_LOSS = 0.25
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
    own = np.concatenate([[0], np.take(losses, spoken), [0]])
    either_side = own[:-1] + own[1:]
    logs = (
        _BASE
        + _OWN_SPREAD * np.log(spreads + 0.5)
        + _USUAL_SPREAD * np.log(median(spreads.ravel().tolist()) + 0.1)
        + _BESIDE_PAUSE * np.array([pauses[:-1], pauses[1:]]).T
        + _LOSS * np.log1p([either_side[:-1], either_side[1:]]).T
    )
    errors_ms = np.ceil(np.exp(logs).clip(max=_MOST_MS)).astype(int).tolist()
    for number, (start_ms, end_ms) in zip(spoken.tolist(), errors_ms, strict=True):
        found[number] = start_ms, end_ms
    return found
