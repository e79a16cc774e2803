"""One pass of Baum-Welch training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusmill.hmm.frontend import Flags, Floats
from corpusmill.hmm.gmm import Mixtures, powers
from corpusmill.hmm.graph import MOVES, Graph
from corpusmill.hmm.inventory import SILENCE, SPEECH
from corpusmill.hmm.model import Acoustics
from corpusmill.hmm.search import Arcs, Band, Ints, Posteriors, Reals, posteriors
from corpusmill.hmm.spelling import Spelling
from corpusmill.parallel import ordered_map

_LOG_FLOOR = np.float32(-30)
_RETRIES = 5
_QUIET_PENALTY = 3.0
_PRIOR_MOVES = np.array([3.0, 2.0, 0.5])


@dataclass(frozen=True)
class Example:
    features: Floats
    speech: Flags
    words: list[list[Spelling]]
    blocks: tuple[Ints, Ints] | None = None
    """The earliest and the latest block of the graph at each frame, where that is known."""


@dataclass(frozen=True)
class Pass:
    acoustics: Acoustics
    occupancy: Reals
    """Frames for each pdf."""
    log_likelihood: float
    """Per frame, before the update."""
    states: list[Ints | None]
    """Of each example, at each frame."""


def soft_align(
    arcs: Arcs, columns: Ints, scores: Floats, band: Band, scale: float
) -> Posteriors | None:
    """Posteriors under log-likelihoods times `scale`, which is lowered if they underflow."""
    relative = scores - scores.max(axis=1, keepdims=True)
    for attempt in range(_RETRIES):
        likelihoods = np.exp(np.maximum(relative * np.float32(scale), _LOG_FLOOR) / 4**attempt)
        if found := posteriors(arcs, columns, likelihoods, band):
            return found
    return None


def reestimate(
    acoustics: Acoustics,
    examples: Sequence[Example],
    graphs: Sequence[Graph],
    scale: float,
    threads: int,
) -> Pass:
    def expect(pair: tuple[Example, Graph]) -> tuple[Floats, Posteriors, float] | None:
        example, graph = pair
        pdfs, columns = graph.used
        frames = powers(example.features)
        scores, shares = acoustics.mixtures.score(frames, pdfs)
        guided = scores.copy()
        guided[~example.speech, 0] += _QUIET_PENALTY / scale
        band = (
            graph.band(*example.blocks) if example.blocks else Band.full(len(frames), len(columns))
        )
        found = soft_align(graph.arcs(acoustics.transitions), columns, guided, band, scale)
        if found is None:
            return None
        shares *= found.occupancy.T
        sums = (shares.reshape(-1, len(frames)) @ frames).reshape(*shares.shape[:2], -1)
        return sums, found, float((found.occupancy * scores).sum())

    gaussians, pdfs, dim = acoustics.mixtures.means.shape
    sums, moves = np.zeros((gaussians, pdfs, 1 + 2 * dim)), np.zeros(pdfs * len(MOVES) + 1)
    states: list[Ints | None] = []
    total = 0.0
    results = ordered_map(expect, zip(examples, graphs, strict=True), threads)
    for graph, result in zip(graphs, results, strict=True):
        states.append(result[1].medians if result else None)
        if result:
            sums[:, graph.used[0]] += result[0]
            np.add.at(moves, graph.transitions, result[1].arc_counts)
            total += result[2]
    occupancy = sums[..., 0].sum(axis=0)
    sums[:, SPEECH] = 0
    sums[0, SPEECH] = sums[:, SPEECH + 1 :].sum(axis=(0, 1))
    counts = moves[:-1].reshape(pdfs, -1) + _PRIOR_MOVES
    updated = Acoustics(
        acoustics.inventory, Mixtures.estimate(sums), counts / counts.sum(axis=1, keepdims=True)
    )
    return Pass(updated, occupancy, total / max(1, occupancy.sum()), states)


def flat_start(inventory, examples: Sequence[Example]) -> Acoustics:
    """Every sound is the mean of the loud frames, and silence is the mean of the rest."""
    sums = np.zeros((1, inventory.num_pdfs, 1 + 2 * examples[0].features.shape[1]))
    for example in examples:
        frames = powers(example.features)
        sums[0, SILENCE] += frames[~example.speech].sum(axis=0)
        sums[0, SPEECH:] += frames[example.speech].sum(axis=0)
    transitions = np.tile(_PRIOR_MOVES / _PRIOR_MOVES.sum(), (inventory.num_pdfs, 1))
    transitions[SILENCE] = 0.9, 0.1, 0
    return Acoustics(inventory, Mixtures.estimate(sums), transitions)
