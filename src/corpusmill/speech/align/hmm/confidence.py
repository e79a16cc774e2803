"""How well a transcript fits its audio.

A path's cost at a frame is how far its pdf scores below the best one. That depends on the speaker
and the room as much as on the words, so it is divided by the cost of a decoy: the same letters,
backwards. This ratio, the misfit, is near 1 for a wrong transcript and well below for a right one.
"""

from dataclasses import dataclass

import numpy as np

from corpusmill.speech.align.hmm.decode import hard_path
from corpusmill.speech.align.hmm.frontend import Flags, Floats
from corpusmill.speech.align.hmm.graph import Words, build_graph
from corpusmill.speech.align.hmm.inventory import SPEECH
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.search import Ints, Reals

SUSPECT_BELOW = 0.5
"""A score under this is nearer to a decoy's than to that of a typical transcript."""

_SHARPNESS = 3  # The search for costs follows the audio more closely than the one for boundaries.
_PRIOR_FRAMES = 20
_TYPICAL_SCORE = 0.95
_MIN_CONTRAST = 0.05


@dataclass(frozen=True)
class Misfit:
    """NaN where there is nothing to judge by."""

    whole: float
    words: Reals
    frames: int

    def score(self, typical: float) -> float:
        """Little speech is little evidence, so its misfit is drawn towards the typical one."""
        weight = self.frames / (self.frames + _PRIOR_FRAMES)
        return _score(typical + weight * (self.whole - typical), typical)

    def word_scores(self, typical: float) -> list[float]:
        return [_score(misfit, typical) for misfit in self.words]


def decoy(words: Words) -> Words:
    return [[spelling[::-1] for spelling in variants] for variants in reversed(words)]


def measure_misfit(acoustics: Acoustics, words: Words, scores: Floats, speech: Flags) -> Misfit:
    costs, blocks = _costs(acoustics, words, scores, speech)
    decoy_costs, _ = _costs(acoustics, decoy(words), scores, speech)
    if not len(costs) or not decoy_costs.any():
        return Misfit(np.nan, np.full(len(words), np.nan), 0)
    ratios, size = costs / decoy_costs.mean(), 2 * len(words)
    with np.errstate(invalid="ignore"):
        by_block = np.bincount(blocks, ratios, size) / np.bincount(blocks, minlength=size)
    return Misfit(float(ratios.mean()), by_block[1::2], len(costs))


def _score(misfit: float, typical: float) -> float:
    """From 0 to 1: a logistic curve through 0.95 at the typical misfit and 0.05 at a decoy's."""
    if np.isnan(misfit):
        return SUSPECT_BELOW
    position = (misfit - typical) / max(1 - typical, _MIN_CONTRAST)
    odds = (_TYPICAL_SCORE / (1 - _TYPICAL_SCORE)) ** (1 - 2 * position)
    return max(round(float(odds / (1 + odds)), 3), 0.001)


def _costs(
    acoustics: Acoustics, words: Words, scores: Floats, speech: Flags
) -> tuple[Floats, Ints]:
    """The cost and the block of each frame of speech, but for words whose sound is unknown."""
    graph = build_graph(words, acoustics.inventory)
    arcs = graph.arcs(acoustics.transitions)
    path = hard_path(arcs, graph.pdfs, _SHARPNESS * scores, graph.bands(len(scores)))
    frames = np.flatnonzero((speech | (graph.units[path] >= 0)) & (graph.pdfs[path] != SPEECH))
    return -scores[frames, graph.pdfs[path[frames]]], graph.blocks[path[frames]]
