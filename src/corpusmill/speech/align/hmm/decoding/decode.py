"""Placing words in a stretch of audio that is short enough to search at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SPEECH, STATES
from corpusmill.speech.align.hmm.acoustics.kernels import below_best, row_maxima
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints, Reals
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

# Shares of the way from the garbage pdf's score to the best letter's. The larger, for placing
# words, keeps fillers and false starts out of them.
_GARBAGE_BOOST, _FILLER_BOOST = 0.35, 0.55
_MAX_LETTER_FRAMES, _MAX_EXTRA_FRAMES = 25, 80
_MAX_TRIES = 4
_MAX_SHIFT_FRAMES = 0.4  # So a phone of one frame keeps some length.


@dataclass(frozen=True)
class Placement:
    graph: Graph
    states: Ints
    """The state at each frame."""
    raw_states: Ints
    """The states before `settle_edges`, which adds a word's reverberation to it."""
    deviations: Reals | None
    """In frames, the spread of each word's start and end, unless their times were given."""
    shifts: Reals
    """For the start of each frame and the last one's end, how much later a boundary there lies."""


def soft_path(
    arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band], groups: Ints | None = None
) -> Posteriors | None:
    """Posteriors in the first band that has a path. Scores that underflow are scaled down."""
    for band in bands:
        for softening in (1, 10):
            if found := posteriors(arcs, columns, below_best(scores, softening)[0], band, groups):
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
    scores = boost_garbage(scores, np.full(frames, not model.is_sung), _FILLER_BOOST)
    found, first_try, is_pinned = None, [], bool(anchors and not slack)
    for _ in range(0 if slack is None else _MAX_TRIES):
        within = graph.bands(frames, anchors, slack or 0)
        found = soft_path(arcs, graph.pdfs, scores, within, graph.groups)
        if not found or model.is_sung or not (stretched := _stretched(graph, found.medians)).any():
            break
        scores = boost_garbage(scores, stretched)
    if found:
        spans = settle_edges(graph.spans(found.medians), words, audio.features[:, 0], offsets)
        free = Anchors.at(spans, frames)
        # With no slack the anchors are corrections, which no edge may leave.
        anchors = free.within(anchors) if anchors and is_pinned else free
        phones = _median_phones(graph, words, found.medians, anchors)
        first_try = [next(graph.bands(frames, anchors._replace(phones=phones)))]
    bands = chain(first_try, graph.bands(frames, anchors))
    states = hard_path(arcs, graph.pdfs, scores, bands)
    if not found:
        return Placement(graph, states, states, None, np.zeros(frames + 1))
    openings = graph.groups[np.searchsorted(graph.blocks, np.arange(1, 2 * len(words) + 1))]
    shifts, spans = _shifts(found, graph.groups[states]) * (not is_pinned), graph.spans(states)
    shifts[spans[spans[:, 0] == spans[:, 1], 0]] = 0  # A segment may be cut at lone punctuation.
    return Placement(
        graph, states, found.medians, found.deviations[openings].reshape(-1, 2), shifts
    )


def _shifts(found: Posteriors, groups: Ints) -> Reals:
    """Between two frames, the median lies where a line through their probabilities passes half."""
    shifts, starts = np.zeros(len(groups) + 1), np.flatnonzero(groups[1:] > groups[:-1]) + 1
    early, late = found.tails[:, groups[starts]]
    exact = (late - early) / 2 / np.maximum(1 - early - late, 1e-6)
    shifts[starts] = exact.clip(-_MAX_SHIFT_FRAMES, _MAX_SHIFT_FRAMES).round(1)
    return shifts


def _median_phones(graph: Graph, words: Words, medians: Ints, anchors: Anchors) -> Ints:
    """The phone at each frame that stays in its word, if that has one way to be said."""
    blocks, phones = np.divmod(np.maximum.accumulate(graph.places[medians]), PHONES_PER_BLOCK)
    is_plain = np.zeros(2 * len(words) + 1, bool)
    is_plain[1::2] = [len(variants) == 1 and not may_pause(variants[0]) for variants in words]
    stays = (blocks == anchors.earliest) & (blocks == anchors.latest) & is_plain[blocks]
    return np.where(stays, phones, ANY_PHONE)


def boost_garbage(scores: Floats, frames: Flags, share: float = _GARBAGE_BOOST) -> Floats:
    """Raise the garbage score. Its one Gaussian would otherwise lose stray sounds to letters."""
    boosted = scores.copy()
    boosted[:, SPEECH] += frames * share * (row_maxima(scores, SPEECH) - scores[:, SPEECH])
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
