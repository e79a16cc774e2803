"""Placing words in a stretch of audio that is short enough to search at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from corpusmill.speech.align.hmm.frontend import Flags, Floats
from corpusmill.speech.align.hmm.graph import Anchors, Graph, Words, build_graph
from corpusmill.speech.align.hmm.inventory import SHARED_PDFS, SILENCE, SPEECH
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.search import Arcs, Band, Ints, Posteriors, best_path, posteriors

SEED_SLACK_FRAMES = 20
"""How far the HMM may move the boundaries of a seeding method."""

_ACOUSTIC_SCALE = np.float32(0.1)  # Neighbouring frames repeat each other's evidence.
_QUIET_BONUS = 3.0  # For silence, in frames that the front end calls a pause.
_ASIDE_PROBABILITY = 1e-4
_LOG_FLOOR = np.float32(-30)


@dataclass(frozen=True)
class Placement:
    graph: Graph
    states: Ints
    """At each frame."""


def evidence(log_likelihoods: Floats, speech: Flags) -> Floats:
    """Scores fit to weigh against transitions, with each frame's best at zero."""
    scores = _ACOUSTIC_SCALE * np.ascontiguousarray(log_likelihoods, np.float32)
    scores[:, SILENCE] += _QUIET_BONUS * ~speech
    scores -= scores.max(axis=1, keepdims=True)
    return np.maximum(scores, _LOG_FLOOR, out=scores)


def full_evidence(log_likelihoods: Floats, speech: Flags) -> Floats:
    """`evidence` for every pdf, in which any speech is a letter drawn at random."""
    scores = evidence(log_likelihoods, speech)
    if scores.shape[1] > SHARED_PDFS:
        scores[:, SPEECH] = np.log(np.exp(scores[:, SHARED_PDFS:]).mean(axis=1))
    return scores


def soft_path(
    arcs: Arcs, columns: Ints, scores: Floats, bands: Iterable[Band]
) -> Posteriors | None:
    """Posteriors in the first band that has any. Scores so bad that they underflow are softened."""
    for band in bands:
        for softening in (1, 10):
            if found := posteriors(arcs, columns, np.exp(scores / softening), band):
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
    graph = build_graph(words, acoustics.inventory, aside=_ASIDE_PROBABILITY)
    arcs, frames = graph.arcs(acoustics.transitions), len(scores)
    if refine or not anchors:
        bands = graph.bands(frames, anchors, SEED_SLACK_FRAMES)
        if found := soft_path(arcs, graph.pdfs, scores, bands):
            anchors = Anchors.at(graph.spans(found.medians), frames)
    return Placement(graph, hard_path(arcs, graph.pdfs, scores, graph.bands(frames, anchors)))
