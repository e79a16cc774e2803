"""The two searches through a graph: for the best path, and for the posteriors over all paths."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel
from corpusmill.speech.align.hmm.arrays import Floats, Indexes, Ints, Reals
from corpusmill.speech.align.hmm.decoding.forward import UNDERFLOW, forward
from corpusmill.speech.align.hmm.decoding.trellis import Arcs, Band

NEGLIGIBLE = 1e-6
_FLATTENING = 0.3  # The model is too sure of itself, so its unlikely paths count for more.


@dataclass(frozen=True)
class Posteriors:
    occupancy: NDArray[np.float32]
    """The posterior of each column of the scores, at each frame."""
    arc_counts: Reals
    medians: Ints
    """At each frame, the state that half of the probability has reached."""
    deviations: Reals
    """For each group of states, over how many frames the time of reaching it is spread."""
    tails: Reals
    """Two rows, by group: the probability of reaching it before the medians do, and after."""


def best_path(arcs: Arcs, columns: Ints, scores: NDArray[np.floating], band: Band) -> Ints | None:
    """The likeliest state at each frame, where state s scores `scores[t, columns[s]]` in logs.

    None if no path fits.
    """
    with np.errstate(divide="ignore"):
        weights, initial, final = np.log(arcs.weights), np.log(arcs.initial), np.log(arcs.final)
    back = np.empty(band.area, np.int32)
    path = np.empty(len(scores), np.int64)
    rows = np.full((2, len(columns)), -np.inf)
    first, sources, emitters = _unsigned(arcs, columns)
    scores32, offsets = np.ascontiguousarray(scores, np.float32), band.offsets
    _viterbi(first, sources, weights, initial, emitters, scores32, *band, offsets, back, rows)
    ends = rows[(len(scores) - 1) % 2] + final
    if ends.max() == -np.inf:
        return None
    _trace_back(back, offsets, int(ends.argmax()), path)
    return path


def posteriors(
    arcs: Arcs, columns: Ints, likelihoods: Floats, band: Band, groups: Ints | None = None
) -> Posteriors | None:
    """Forward-backward. None if no path fits, or if all that do are too unlikely to represent.

    `groups` has a number for each state, and never falls.
    """
    groups = np.zeros(len(columns), np.int64) if groups is None else groups
    alpha = np.empty(band.area)
    _, reached, band = forward(arcs, columns, likelihoods, band, alpha)
    ends = reached * arcs.final
    if not ends.sum() > 0:
        return None
    rows = np.zeros((2, len(columns)))
    first, sources, emitters = _unsigned(arcs, columns)
    cells = band.low, band.high, band.offsets, alpha, rows
    rows[(len(likelihoods) - 1) % 2] = ends / ends.sum()
    found = Posteriors(
        np.zeros(likelihoods.shape, np.float32),
        np.zeros_like(arcs.weights),
        band.low.copy(),
        np.zeros(groups[-1] + 1),
        np.zeros((2, groups[-1] + 1)),
    )
    _backward(
        first,
        sources,
        arcs.weights,
        emitters,
        *cells,
        found.occupancy,
        found.arc_counts,
        found.medians,
        groups,
        found.deviations,
        found.tails,
    )
    return found


def total_probability(arcs: Arcs, columns: Ints, likelihoods: NDArray[np.float32]) -> float:
    """The log of the summed probability of all paths."""
    band = Band.full(len(likelihoods), len(columns))
    log_scale, ends, _ = forward(arcs, columns, likelihoods, band, np.empty(0))
    return log_scale + float(np.log(ends @ arcs.final + UNDERFLOW))


def _unsigned(arcs: Arcs, columns: Ints) -> tuple[Indexes, Indexes, Indexes]:
    """Compiled code need not check these for negative values, which saves a quarter of its time."""
    return arcs.first.astype(np.uint32), arcs.sources.astype(np.uint32), columns.astype(np.uint32)


# The kernels allocate nothing and use no slices, which keeps their first compilation short.
# `rows` holds the current frame and the one before it, in turn.


@kernel
def _viterbi(
    first: Indexes,
    sources: Indexes,
    weights: Reals,
    initial: Reals,
    columns: Indexes,
    scores: NDArray[np.float32],
    low: Ints,
    high: Ints,
    offsets: Ints,
    back: NDArray[np.int32],
    rows: Reals,
) -> None:
    for t in range(len(scores)):
        now = t % 2
        for state in range(low[t], high[t]):
            best, source = initial[state] if t == 0 else -np.inf, 0
            for arc in range(first[state], first[state + 1]):
                score = rows[1 - now, sources[arc]] + weights[arc]
                if score > best:
                    best, source = score, sources[arc]
            rows[now, state] = best + scores[t, columns[state]]
            back[offsets[t] + state] = source
        for state in range(low[t - 1], high[t - 1]):
            rows[1 - now, state] = -np.inf


@kernel
def _trace_back(back: NDArray[np.int32], offsets: Ints, state: int, path: Ints) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t] = state
        state = back[offsets[t] + state]


@kernel
def _backward(
    first: Indexes,
    sources: Indexes,
    weights: Reals,
    columns: Indexes,
    low: Ints,
    high: Ints,
    offsets: Ints,
    alpha: Reals,
    rows: Reals,
    occupancy: NDArray[np.float32],
    arc_counts: Reals,
    medians: Ints,
    groups: Ints,
    deviations: Reals,
    tails: Reals,
) -> None:
    """Pass each state's posterior back along its arcs, in proportion to their forward mass."""
    start, end = low[-1], high[-1]  # The range of the few states that have any posterior.
    for t in range(len(occupancy) - 1, -1, -1):
        now, below, states = t % 2, 0.0, range(start, end)
        group, start, end = groups[-1], len(columns), 0
        for state in states:
            posterior, rows[now, state] = rows[now, state], 0.0
            if posterior < NEGLIGIBLE:
                continue
            occupancy[t, columns[state]] += posterior
            if below < 0.5:
                medians[t] = state
            for passed in range(group + 1, groups[state] + 1):
                side, astray = int(below < 0.5), max(0.0, min(below, 1 - below))
                deviations[passed] += astray**_FLATTENING
                tails[side, passed] = max(tails[side, passed], astray)
            below, group = below + posterior, groups[state]
            if t == 0:
                continue
            mass = 0.0
            for arc in range(first[state], first[state + 1]):
                if low[t - 1] <= sources[arc] < high[t - 1]:
                    mass += alpha[offsets[t - 1] + sources[arc]] * weights[arc]
            for arc in range(first[state], first[state + 1]):
                if low[t - 1] <= sources[arc] < high[t - 1]:
                    share = alpha[offsets[t - 1] + sources[arc]] * weights[arc] / mass
                    rows[1 - now, sources[arc]] += posterior * share
                    arc_counts[arc] += posterior * share
                    start, end = min(start, sources[arc]), max(end, sources[arc] + 1)
