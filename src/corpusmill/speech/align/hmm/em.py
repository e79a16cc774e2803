"""Baum-Welch training: the steps that `recipe` puts in order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.parallel import ordered_map
from corpusmill.speech.align.hmm.decode import evidence, soft_path
from corpusmill.speech.align.hmm.frontend import Flags, Floats
from corpusmill.speech.align.hmm.gmm import Mixtures, powers
from corpusmill.speech.align.hmm.graph import MOVES, Anchors, Graph, Words, build_graph
from corpusmill.speech.align.hmm.inventory import (
    SHARED_PDFS,
    SILENCE,
    SPEECH,
    STATES,
    Context,
    Inventory,
)
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.phonetics import timbre
from corpusmill.speech.align.hmm.search import Ints, Posteriors, Reals
from corpusmill.speech.align.hmm.tying import grow_trees

# In frames. A weaker prior lets a state that was once skipped learn to be skipped always.
_PRIOR_MOVES = np.array([30.0, 20.0, 1.0])
_PRIOR_SILENCE_MOVES = np.array([9.0, 1.0, 0.0])


@dataclass(frozen=True)
class Example:
    features: Floats
    speech: Flags
    words: Words
    anchors: Anchors | None = None
    slack: int = 0
    """How many frames a path may stray from the anchors."""
    is_excerpt: bool = False
    """The audio stops somewhere before the words do."""


@dataclass(frozen=True)
class Pass:
    acoustics: Acoustics
    occupancy: Reals
    """The frames of each pdf."""
    log_likelihood: float
    """Per frame, before the update."""
    states: list[Ints | None]
    """Of each example, at each frame."""


def flat_start(inventory: Inventory, examples: Sequence[Example]) -> Acoustics:
    """Silence is the mean of the quiet frames, and every sound is near the mean of the rest."""
    sums = np.zeros((1, inventory.num_pdfs, 1 + 2 * examples[0].features.shape[1]))
    for example in examples:
        frames = powers(example.features)
        sums[0, SILENCE] += frames[~example.speech].sum(axis=0)
        sums[0, SPEECH:] += frames[example.speech].sum(axis=0)
    mixtures = Mixtures.estimate(sums)
    timbres = np.reshape([timbre(sound) for sound in inventory.allophones], (-1, 2))
    mixtures.means[0, SHARED_PDFS:, :2] += np.repeat(timbres, STATES, axis=0)
    return Acoustics(inventory, mixtures, _transitions(np.zeros((inventory.num_pdfs, len(MOVES)))))


def compile_graphs(examples: Sequence[Example], inventory: Inventory) -> list[Graph]:
    return [build_graph(example.words, inventory) for example in examples]


def reestimate(
    acoustics: Acoustics, examples: Sequence[Example], graphs: Sequence[Graph], threads: int
) -> Pass:
    gaussians, pdfs, dim = acoustics.mixtures.means.shape
    sums, moves = np.zeros((gaussians, pdfs, 1 + 2 * dim)), np.zeros(pdfs * len(MOVES) + 1)
    states: list[Ints | None] = []
    log_likelihood = 0.0
    pairs = zip(examples, graphs, strict=True)
    results = ordered_map(lambda pair: _expect(acoustics, *pair), pairs, threads)
    for graph, result in zip(graphs, results, strict=True):
        states.append(result[0].medians if result else None)
        if result:
            np.add.at(moves, graph.transitions, result[0].arc_counts)
            sums[:, graph.used[0]] += result[1]
            log_likelihood += result[2]
    occupancy = sums[..., 0].sum(axis=0)
    transitions = _transitions(moves[:-1].reshape(pdfs, -1))
    updated = Acoustics(acoustics.inventory, _mixtures(sums), transitions)
    return Pass(updated, occupancy, log_likelihood / max(1, occupancy.sum()), states)


def split_gaussians(done: Pass) -> Acoustics:
    return replace(done.acoustics, mixtures=done.acoustics.mixtures.split(done.occupancy))


def tie_contexts(done: Pass, examples: Sequence[Example], graphs: Sequence[Graph]) -> Acoustics:
    """Start again with pdfs for each class of context that the pass shows, of one Gaussian each."""
    size = 1 + 2 * examples[0].features.shape[1]
    sums: dict[Context, Reals] = defaultdict(lambda: np.zeros((STATES, size)))
    shared = np.zeros((SHARED_PDFS, size))
    for example, graph, states in zip(examples, graphs, done.states, strict=True):
        if states is None:
            continue
        by_state = np.zeros((len(graph.pdfs), size))
        np.add.at(by_state, states, powers(example.features).astype(float))
        shared[SILENCE] += by_state[graph.pdfs == SILENCE].sum(axis=0)
        by_unit = by_state[graph.units >= 0].reshape(-1, STATES, size)
        for context, unit_sums in zip(graph.contexts, by_unit, strict=True):
            sums[context] += unit_sums
    inventory, leaves = grow_trees(sums, list(done.acoustics.inventory.trees), size)
    transitions = _transitions(np.zeros((inventory.num_pdfs, len(MOVES))))
    transitions[SILENCE] = done.acoustics.transitions[SILENCE]
    return Acoustics(inventory, _mixtures(np.vstack([shared, *leaves])[None]), transitions)


def _expect(
    acoustics: Acoustics, example: Example, graph: Graph
) -> tuple[Posteriors, Floats, float] | None:
    pdfs, columns = graph.used
    frames = powers(example.features)
    log_likelihoods, shares = acoustics.mixtures.score(frames, pdfs)
    arcs = graph.arcs(acoustics.transitions, early_end=example.is_excerpt)
    bands = graph.bands(len(frames), example.anchors, example.slack)
    found = soft_path(arcs, columns, evidence(log_likelihoods, example.speech), bands)
    if found is None:
        return None
    shares *= np.ascontiguousarray(found.occupancy.T)
    sums = (shares.reshape(-1, len(frames)) @ frames).reshape(*shares.shape[:2], -1)
    return found, sums, float((found.occupancy * log_likelihoods).sum())


def _mixtures(sums: Reals) -> Mixtures:
    """Any speech is one Gaussian over every letter's frames."""
    everything = sums[:, SPEECH:].sum(axis=(0, 1))
    sums[:, SPEECH] = 0
    sums[0, SPEECH] = everything
    return Mixtures.estimate(sums)


def _transitions(counts: Reals) -> Reals:
    smoothed = counts + _PRIOR_MOVES
    smoothed[SILENCE] = counts[SILENCE] + _PRIOR_SILENCE_MOVES
    return smoothed / smoothed.sum(axis=1, keepdims=True)
