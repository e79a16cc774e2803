"""Placing words in a stretch of audio that is short enough to search at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from corpusmill.speech.align.hmm.acoustics import Acoustics, below_best
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints
from corpusmill.speech.align.hmm.graph import (
    MIN_PAUSE_FRAMES,
    Anchors,
    Graph,
    Words,
    build_graph,
    min_frames,
)
from corpusmill.speech.align.hmm.inventory import SHARED_PDFS, SPEECH, STATES
from corpusmill.speech.align.hmm.search import (
    Arcs,
    Band,
    Posteriors,
    best_path,
    posteriors,
    total_probability,
)
from corpusmill.speech.align.hmm.transcript import Script, Term

SEED_SLACK_FRAMES = 20
"""How far the HMM may move the boundaries of a seeding method."""

_FAVOUR = 0.35  # Of the way from any speech to the best letter.
_MAX_LETTER_FRAMES, _MAX_DRAWL_FRAMES = 25, 80
_MAX_TRIES = 4


@dataclass(frozen=True)
class Placement:
    graph: Graph
    states: Ints
    """At each frame."""


def soft_path(
    arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band]
) -> Posteriors | None:
    """Posteriors in the first band that has any. Scores so bad that they underflow are softened."""
    costs = below_best(scores)
    for band in bands:
        for softening in (1, 10):
            if found := posteriors(arcs, columns, np.exp(costs / softening), band):
                return found
    return None


def hard_path(arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band]) -> Ints:
    """The best path in the first band that has one. The words must fit the frames."""
    paths = (best_path(arcs, columns, scores, band) for band in bands)
    return next(path for path in paths if path is not None)


def place_words(
    acoustics: Acoustics, words: Words, scores: Floats, anchors: Anchors | None, refine: bool
) -> Placement:
    """Put each boundary at the median of its posterior, which minimises the expected error.

    The states are the best path through those boundaries or, without `refine`, the anchors'.
    """
    graph = build_graph(words, acoustics.inventory)
    arcs, frames = graph.arcs(acoustics.transitions), len(scores)
    scores = _favouring_any_speech(scores, np.ones(frames, bool))
    if refine or not anchors:
        for _ in range(_MAX_TRIES):
            bands = graph.bands(frames, anchors, SEED_SLACK_FRAMES)
            found = soft_path(arcs, graph.pdfs, scores, bands)
            if not found or not (stretched := _stretched(graph, found.medians)).any():
                break
            scores = _favouring_any_speech(scores, stretched)
        if found:
            anchors = Anchors.at(_trimmed(graph.spans(found.medians), words, frames), frames)
    return Placement(graph, hard_path(arcs, graph.pdfs, scores, graph.bands(frames, anchors)))


def _favouring_any_speech(scores: Floats, frames: Flags) -> Floats:
    """One Gaussian can fit a sound worse than wrong letters do, which would then take its time."""
    favoured = scores.copy()
    favoured[:, SPEECH] += frames * _FAVOUR * (scores[:, SPEECH:].max(axis=1) - scores[:, SPEECH])
    return favoured


def _stretched(graph: Graph, states: Ints) -> Flags:
    """The frames of words that last longer than anyone takes to say so many letters."""
    blocks, size = graph.blocks[states], graph.blocks[-1] + 1
    lengths = np.bincount(blocks, graph.pdfs[states] >= SHARED_PDFS, size)
    letters = np.bincount(graph.blocks, graph.units >= 0, size) / STATES
    return (lengths > _MAX_DRAWL_FRAMES + _MAX_LETTER_FRAMES * letters)[blocks]


def _trimmed(spans: Ints, words: Words, frames: int) -> Ints:
    """A frame's window reaches into the next, so a word beside a pause sounds a frame too long."""
    sounded = np.flatnonzero(spans[:, 1] > spans[:, 0])
    pauses = np.diff(np.r_[0, spans[sounded].ravel(), frames])[::2] >= MIN_PAUSE_FRAMES
    trimmed = spans.copy()
    for number, before, after in zip(sounded.tolist(), pauses[:-1], pauses[1:], strict=True):
        if spans[number, 1] - spans[number, 0] >= min_frames([words[number]]) + 2:
            trimmed[number] += int(before), -int(after)
    # Words that take no time stay at the end of the word before them.
    trimmed[spans[:, 1] == spans[:, 0]] = 0
    return trimmed


def settle_doubts(acoustics: Acoustics, script: Script, scores: Floats) -> list[Term]:
    """The terms as they were spoken. Words in doubt are speech if they make the audio likelier."""

    def fit(terms: list[Term]) -> float:
        words = [term.variants for term in terms]
        if min_frames(words) > len(scores):
            return -np.inf
        graph = build_graph(words, acoustics.inventory)
        return log_likelihood(graph.arcs(acoustics.transitions), graph.pdfs, scores)

    unspoken = script.doubts
    best = fit(script.without(unspoken)) if unspoken else 0.0
    for doubt in script.doubts:
        others = [other for other in unspoken if other != doubt]
        if (found := fit(script.without(others))) > best:
            unspoken, best = others, found
    return script.without(unspoken)


def log_likelihood(arcs: Arcs, columns: Ints, scores: Floats) -> float:
    """Summed over all paths."""
    costs = below_best(scores)
    return total_probability(arcs, columns, np.exp(costs)) + float(scores.max(axis=1).sum())
