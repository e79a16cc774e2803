"""Placing words in a stretch of audio that is short enough to search at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SPEECH, STATES
from corpusmill.speech.align.hmm.acoustics.kernels import below_best, row_maxima
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints
from corpusmill.speech.align.hmm.decoding.graph import (
    ANY_PHONE,
    PHONES_PER_BLOCK,
    Anchors,
    Graph,
    Words,
    build_graph,
    may_pause,
)
from corpusmill.speech.align.hmm.decoding.search import (
    Posteriors,
    best_path,
    posteriors,
    total_probability,
)
from corpusmill.speech.align.hmm.decoding.trellis import Arcs, Band
from corpusmill.speech.align.hmm.timings.edges import BoundaryOffsets, settle_edges

_GARBAGE_BOOST = 0.35  # The share of the way from the garbage pdf's score to the best letter's.
_MAX_LETTER_FRAMES, _MAX_EXTRA_FRAMES = 25, 80
_MAX_TRIES = 4


@dataclass(frozen=True)
class Placement:
    graph: Graph
    states: Ints
    """The state at each frame."""
    raw_states: Ints
    """The states before `settle_edges`, which adds a word's reverberation to it."""


def soft_path(
    arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band]
) -> Posteriors | None:
    """Posteriors in the first band that has a path. Scores that underflow are scaled down."""
    for band in bands:
        for softening in (1, 10):
            if found := posteriors(arcs, columns, below_best(scores, softening)[0], band):
                return found
    return None


def hard_path(arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band]) -> Ints:
    """The best path in the first band that has one. The words must fit the frames."""
    paths = (best_path(arcs, columns, scores, band) for band in bands)
    return next(path for path in paths if path is not None)


def place_words(
    model: AcousticModel,
    words: Words,
    audio: Frames,
    scores: Floats,
    offsets: BoundaryOffsets,
    anchors: Anchors | None = None,
    slack: int | None = 0,
) -> Placement:
    """Put each boundary at the median of its posterior, which minimises the expected error.

    The states are the best path through those boundaries, which lie within `slack` frames of the
    anchors'. With None they are the anchors' own.
    """
    graph = build_graph(words, model.inventory)
    arcs, frames = graph.arcs(model.transitions), len(scores)
    scores = boost_garbage(scores, np.ones(frames, bool))
    found, first_try = None, []
    for _ in range(0 if slack is None else _MAX_TRIES):
        found = soft_path(arcs, graph.pdfs, scores, graph.bands(frames, anchors, slack or 0))
        if not found or not (stretched := _stretched(graph, found.medians)).any():
            break
        scores = boost_garbage(scores, stretched)
    if found:
        spans = settle_edges(graph.spans(found.medians), words, audio.features[:, 0], offsets)
        free = Anchors.at(spans, frames)
        # With no slack the anchors are corrections, which no edge may leave.
        anchors = free.within(anchors) if anchors and not slack else free
        phones = _median_phones(graph, words, found.medians, anchors)
        first_try = [next(graph.bands(frames, anchors._replace(phones=phones)))]
    bands = chain(first_try, graph.bands(frames, anchors))
    states = hard_path(arcs, graph.pdfs, scores, bands)
    return Placement(graph, states, found.medians if found else states)


def _median_phones(graph: Graph, words: Words, medians: Ints, anchors: Anchors) -> Ints:
    """The phone at each frame that stays in its word, if that has one way to be said."""
    blocks, phones = np.divmod(np.maximum.accumulate(graph.places[medians]), PHONES_PER_BLOCK)
    is_plain = np.zeros(2 * len(words) + 1, bool)
    is_plain[1::2] = [len(variants) == 1 and not may_pause(variants[0]) for variants in words]
    stays = (blocks == anchors.earliest) & (blocks == anchors.latest) & is_plain[blocks]
    return np.where(stays, phones, ANY_PHONE)


def boost_garbage(scores: Floats, frames: Flags) -> Floats:
    """Raise the garbage score. Its one Gaussian would otherwise lose stray sounds to letters."""
    boosted = scores.copy()
    boosted[:, SPEECH] += frames * _GARBAGE_BOOST * (row_maxima(scores, SPEECH) - scores[:, SPEECH])
    return boosted


def _stretched(graph: Graph, states: Ints) -> Flags:
    """The frames of words that last longer than anyone takes to say so many letters."""
    blocks, size = graph.blocks[states], graph.blocks[-1] + 1
    lengths = np.bincount(blocks, graph.pdfs[states] >= SHARED_PDFS, size)
    letters = np.bincount(graph.blocks, graph.units >= 0, size) / STATES
    return (lengths > _MAX_EXTRA_FRAMES + _MAX_LETTER_FRAMES * letters)[blocks]


def log_likelihood(arcs: Arcs, columns: Ints, scores: Floats) -> float:
    """The forward log-likelihood, summed over all paths."""
    likelihoods, best = below_best(scores)
    return total_probability(arcs, columns, likelihoods) + float(best.sum())
