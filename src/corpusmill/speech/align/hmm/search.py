"""The two searches through a graph: for the best path, and for the posteriors over all paths."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.compiled import kernel
from corpusmill.speech.align.hmm.arrays import Ints, Reals

Indexes = NDArray[np.uint32]

_NEGLIGIBLE = 1e-6
_UNDERFLOW = 1e-280  # Arithmetic on denormal numbers is very slow.


class Arcs(NamedTuple):
    """A graph whose states each emit one frame. Weights are probabilities."""

    first: Ints
    """The arcs into state s are first[s] up to first[s + 1]."""
    sources: Ints
    weights: Reals
    initial: Reals
    final: Reals


class Band(NamedTuple):
    """At frame t a path lies in states low[t] up to high[t]. Time and memory follow its area."""

    low: Ints
    high: Ints

    @classmethod
    def full(cls, frames: int, states: int) -> "Band":
        return cls(np.zeros(frames, np.int64), np.full(frames, states, np.int64))

    @property
    def offsets(self) -> Ints:
        """Where state 0 of each frame would lie in a flat array of the band's cells."""
        return np.cumsum(self.high - self.low) - self.high

    @property
    def area(self) -> int:
        return int((self.high - self.low).sum())


@dataclass(frozen=True)
class Posteriors:
    occupancy: NDArray[np.float32]
    """Of each column of the scores, at each frame."""
    arc_counts: Reals
    medians: Ints
    """At each frame, the state that half of the probability has reached."""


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
    state = int(ends.argmax())
    for t in reversed(range(len(scores))):
        path[t] = state
        state = back.item(offsets.item(t) + state)
    return path


def posteriors(
    arcs: Arcs, columns: Ints, likelihoods: NDArray[np.float32], band: Band
) -> Posteriors | None:
    """Forward-backward. None if no path fits, or if all that do are too unlikely to represent."""
    alpha = np.empty(band.area)
    rows = np.zeros((2, len(columns)))
    likelihoods = np.ascontiguousarray(likelihoods, np.float32)
    first, sources, emitters = _unsigned(arcs, columns)
    cells = band.low, band.high, band.offsets, alpha, rows
    _forward(first, sources, arcs.weights, arcs.initial, emitters, likelihoods, *cells)
    ends = rows[(len(likelihoods) - 1) % 2] * arcs.final
    if not ends.sum() > 0:
        return None
    rows[:] = 0
    rows[(len(likelihoods) - 1) % 2] = ends / ends.sum()
    found = Posteriors(np.zeros_like(likelihoods), np.zeros_like(arcs.weights), band.low.copy())
    _backward(
        first,
        sources,
        arcs.weights,
        emitters,
        *cells,
        found.occupancy,
        found.arc_counts,
        found.medians,
    )
    return found


def total_probability(arcs: Arcs, columns: Ints, likelihoods: NDArray[np.float32]) -> float:
    """Of all paths, as a logarithm."""
    band = Band.full(len(likelihoods), len(columns))
    rows, alpha = np.zeros((2, len(columns))), np.empty(len(columns))
    first, sources, emitters = _unsigned(arcs, columns)
    likelihoods = np.ascontiguousarray(likelihoods, np.float32)
    cells = *band, band.low, alpha, rows  # With offsets of zero, no earlier frame is kept.
    total = _forward(first, sources, arcs.weights, arcs.initial, emitters, likelihoods, *cells)
    return total + float(np.log(rows[(len(likelihoods) - 1) % 2] @ arcs.final + _UNDERFLOW))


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
def _forward(
    first: Indexes,
    sources: Indexes,
    weights: Reals,
    initial: Reals,
    columns: Indexes,
    likelihoods: NDArray[np.float32],
    low: Ints,
    high: Ints,
    offsets: Ints,
    alpha: Reals,
    rows: Reals,
) -> float:
    """Each frame is scaled to sum to one. Returns the logarithm of all that was divided out."""
    log_total = 0.0
    for t in range(len(likelihoods)):
        now, total = t % 2, _UNDERFLOW
        for state in range(low[t], high[t]):
            mass = initial[state] if t == 0 else 0.0
            for arc in range(first[state], first[state + 1]):
                mass += rows[1 - now, sources[arc]] * weights[arc]
            rows[now, state] = mass * likelihoods[t, columns[state]]
            total += rows[now, state]
        scale = 1 / total
        log_total += np.log(total)
        for state in range(low[t], high[t]):
            mass = rows[now, state] * scale
            rows[now, state] = alpha[offsets[t] + state] = mass if mass > _UNDERFLOW else 0.0
        for state in range(low[t - 1], high[t - 1]):
            rows[1 - now, state] = 0.0
    return log_total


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
) -> None:
    """Hand each state's posterior back along its arcs, in the shares that `_forward` gave them."""
    for t in range(len(occupancy) - 1, -1, -1):
        now, below = t % 2, 0.0
        for state in range(low[t], high[t]):
            posterior, rows[now, state] = rows[now, state], 0.0
            if posterior < _NEGLIGIBLE:
                continue
            occupancy[t, columns[state]] += posterior
            if below < 0.5:
                medians[t] = state
            below += posterior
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
