"""The forward pass, in which most of a search's time goes.

Nearly every arc stays in its state or moves one or two on. Those are three arrays that the
processor multiplies several states at a time, and only the rest are followed one by one.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.runtime.compiled import kernel, larger, vector_kernel
from corpusmill.speech.align.hmm.arrays import Floats, Indexes, Ints, Reals
from corpusmill.speech.align.hmm.decoding.trellis import Arcs, Band

UNDERFLOW = 1e-280  # Arithmetic on denormal numbers is very slow.
_REACH = 2


class Forward(NamedTuple):
    log_scale: float
    ends: Reals
    """The probability of the frames and of ending in each state, over the scale."""
    band: Band
    """Without the states at its edges that have no probability."""


def forward(arcs: Arcs, columns: Ints, likelihoods: Floats, band: Band, alpha: Reals) -> Forward:
    """An `alpha` that is not empty gets the cells of the band returned, scaled frame by frame."""
    states, frames = len(columns), len(likelihoods)
    near, first = np.zeros((_REACH + 1, states)), np.zeros(states + 1, np.int64)
    targets, sources = (np.empty(len(arcs.weights), np.uint32) for _ in range(2))
    far = targets, sources, np.empty_like(arcs.weights)
    jumps = _split_arcs(arcs.first, arcs.sources, arcs.weights, near, first, *far)
    graph = near, first, *far, *jumps, arcs.initial, columns.astype(np.uint32)
    live = Band(band.low.copy(), band.high.copy())
    rows, peaks = np.zeros((2, _REACH + states)), np.empty(frames)
    _forward(*graph, likelihoods, *live, alpha, rows, np.empty(states, np.float32), peaks)
    return Forward(float(np.log(peaks).sum()), rows[(frames - 1) % 2, _REACH:] / peaks[-1], live)


@kernel
def _split_arcs(
    first: Ints,
    sources: Ints,
    weights: Reals,
    near: Reals,
    far_first: Ints,
    far_targets: Indexes,
    far_sources: Indexes,
    far_weights: Reals,
) -> tuple[int, int]:
    """Returns the most states that an arc goes back, and the most that one goes on."""
    count = back = on = 0
    for target in range(len(first) - 1):
        for arc in range(first[target], first[target + 1]):
            move = target - sources[arc]
            back, on = max(back, -move), max(on, move)
            if 0 <= move <= _REACH:
                near[move, target] += weights[arc]
            else:
                far_targets[count], far_sources[count] = target, sources[arc]
                far_weights[count] = weights[arc]
                count += 1
        far_first[target + 1] = count
    return back, on


@vector_kernel
def _forward(
    near: Reals,
    first: Ints,
    targets: Indexes,
    sources: Indexes,
    weights: Reals,
    back: int,
    on: int,
    initial: Reals,
    columns: Indexes,
    likelihoods: Floats,
    low: Ints,
    high: Ints,
    alpha: Reals,
    rows: Reals,
    emitted: Floats,
    peaks: Reals,
) -> None:
    """`rows` holds the current frame and the one before it, in turn, each after `_REACH` zeros."""
    cells = 0
    for t in range(len(likelihoods)):
        start = max(low[t], low[t - 1] - back) if t else low[t]
        end = max(start, min(high[t], high[t - 1] + on)) if t else high[t]
        new, old = rows[t % 2, _REACH:], rows[1 - t % 2, _REACH:]
        mass, before, emitters = new[start:end], rows[1 - t % 2, start:], columns[start:]
        stay, step, skip = near[0, start:], near[1, start:], near[2, start:]
        for n in range(len(mass)):
            mass[n] = before[n + 2] * stay[n] + before[n + 1] * step[n] + before[n] * skip[n]
        for arc in range(np.uint32(first[start]), np.uint32(first[end])):
            new[targets[arc]] += old[sources[arc]] * weights[arc]
        for n in range(len(mass) if t == 0 else 0):
            mass[n] = initial[start + n]
        for n in range(len(mass)):
            emitted[n] = likelihoods[t, emitters[n]]
        peak, scale = UNDERFLOW, 1 / peaks[t - 1] if t else 1.0
        for n in range(len(mass)):
            value = mass[n] * scale * emitted[n]
            mass[n] = value if value > UNDERFLOW else 0.0
            peak = larger(peak, value)
        while start < end and not new[start]:
            start += 1
        while start < end and not new[end - 1]:
            end -= 1
        low[t], high[t], peaks[t] = start, end, peak
        mass, kept = new[start:end], alpha[cells : cells + end - start]
        cells += end - start
        for n in range(len(kept)):
            kept[n] = mass[n]
        left = old[low[t - 1] : high[t - 1]]
        for n in range(len(left)):
            left[n] = 0.0
