"""Following a transcript through a long recording, one window at a time.

Each window is searched with an open end, and only the part well before that end is believed.
Words may be left out, and speech may go untranscribed, at a price between that of the right words
and that of wrong ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corpusmill.speech.align.hmm.confidence import decoy
from corpusmill.speech.align.hmm.decode import hard_path
from corpusmill.speech.align.hmm.frontend import Flags, Floats, runs
from corpusmill.speech.align.hmm.graph import Graph, Words, build_graph
from corpusmill.speech.align.hmm.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.search import Ints

Evidence = Callable[[int, int], Floats]
"""`decode.full_evidence` for a range of frames."""

_WINDOW_FRAMES = 3000
_LOOKAHEAD_FRAMES = 700
_UNITS_AHEAD, _MAX_UNITS_AHEAD = 800, 6400  # The fastest speech has 25 letters a second.
_PROBE_FRAMES = 600
_SHARPNESS = 3
_ASIDE_PROBABILITY = _OMISSION_PROBABILITY = 1e-12
_ASIDE_COST_SHARE = 0.85  # Of a wrong transcript's cost.
_EARLY_END_PROBABILITY = 1e-20
_MIN_RUN_UNITS = 20  # Fewer letters in a row can match by chance.
_MIN_OMITTED_UNITS = 12  # Fewer were more likely mumbled than left out.


@dataclass(frozen=True)
class Track:
    spans: Ints
    """The first frame and the end of each word."""
    found: Flags
    """For each word."""
    aside: Flags
    """For each frame: it is speech that is not in the transcript."""


def follow(acoustics: Acoustics, words: Words, evidence: Evidence, speech: Flags) -> Track:
    frames = len(speech)
    track = Track(
        np.full((len(words), 2), frames), np.zeros(len(words), bool), np.zeros(frames, bool)
    )
    units = np.cumsum([0, *(max(1, len(variants[0])) for variants in words)])
    start, word, ahead = 0, 0, _UNITS_AHEAD
    while word < len(words) and start < frames:
        is_last = frames - start <= _WINDOW_FRAMES + _LOOKAHEAD_FRAMES
        end = frames if is_last else start + _WINDOW_FRAMES
        text = words[word : np.searchsorted(units, units[word] + ahead)]
        seen = _search(acoustics, text, evidence(start, end), speech[start:end], is_last)
        count = len(text) if is_last else _believed(seen, units[word:])
        reached = end - start if is_last else _resume_at(seen, count)
        track.spans[word : word + count] = start + seen.spans[:count]
        track.found[word : word + count] = seen.found[:count]
        track.aside[start : start + reached] = seen.aside[:reached] if count else True
        # When nothing matches, the speaker may have skipped further ahead than was searched.
        ahead = _UNITS_AHEAD if count else min(2 * ahead, _MAX_UNITS_AHEAD)
        start, word = start + reached, word + count
    for first, end in runs(~track.found[:word]):
        track.found[first:end] = units[end] - units[first] < _MIN_OMITTED_UNITS
    track.aside[start:] = True
    track.aside[~speech] = False
    return track


def _search(
    acoustics: Acoustics, words: Words, scores: Floats, speech: Flags, is_last: bool
) -> Track:
    scores = _SHARPNESS * scores
    price = _ASIDE_COST_SHARE * _decoy_cost(acoustics, words, scores[speech][:_PROBE_FRAMES])
    scores[:, SPEECH] = -price
    graph = build_graph(words, acoustics.inventory, _ASIDE_PROBABILITY, _OMISSION_PROBABILITY)
    arcs = graph.arcs(acoustics.transitions, _EARLY_END_PROBABILITY if is_last else 1.0)
    path = hard_path(arcs, graph.pdfs, scores, graph.bands(len(scores)))
    blocks, unheard = graph.blocks[path], (graph.pdfs[path] == SPEECH) & (graph.units[path] < 0)
    found = np.bincount(blocks, ~unheard, 2 * len(words))[1::2] > 0
    return Track(graph.spans(path), found, unheard & (blocks % 2 == 0))


def _decoy_cost(acoustics: Acoustics, words: Words, scores: Floats) -> float:
    """What a frame of this speech costs under wrong words, transitions included."""
    if not len(scores):
        return 1.0
    count = np.searchsorted(np.cumsum([len(variants[0]) for variants in words]), len(scores) // 3)
    graph = build_graph(decoy(words[: int(count) + 1]), acoustics.inventory)
    arcs = graph.arcs(acoustics.transitions, early_end=1.0)
    path = hard_path(arcs, graph.pdfs, scores, graph.bands(len(scores)))
    emitted = scores[np.arange(len(path)), graph.pdfs[path]]
    return -float(emitted.mean() + _mean_log_transition(acoustics, graph, path))


def _mean_log_transition(acoustics: Acoustics, graph: Graph, path: Ints) -> float:
    pdfs = graph.pdfs[path[:-1]]
    moves = np.minimum(np.abs(np.diff(path)), np.where(pdfs == SILENCE, 1, 2))
    return float(np.log(acoustics.transitions[pdfs, moves]).sum() / len(path))


def _believed(seen: Track, units: Ints) -> int:
    """How many words to accept: up to the end of the last long run that was found in good time."""
    sure = seen.found & (seen.spans[:, 1] <= len(seen.aside) - _LOOKAHEAD_FRAMES)
    ends = [end for first, end in runs(sure) if units[end] - units[first] >= _MIN_RUN_UNITS]
    if ends:
        return int(ends[-1])
    # A few words between long silences are all that a window can hold.
    return 0 if seen.aside.any() or not sure.any() else int(np.flatnonzero(sure)[-1]) + 1


def _resume_at(seen: Track, count: int) -> int:
    return int(seen.spans[count - 1, 1]) if count else len(seen.aside) // 2
