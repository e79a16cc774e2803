"""How well a transcript fits its audio.

A transcript's gain is its log-likelihood ratio to a free loop of letters, in nats for each letter,
as in goodness of pronunciation. It is cross-validated: the model that computes it was estimated
without the utterance. No gain is relative to other utterances.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from corpusmill.formats.alignments import SUSPECT_BELOW
from corpusmill.runtime.compiled import vector_kernel
from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SILENCE, SPEECH, STATES
from corpusmill.speech.align.hmm.acoustics.kernels import below_best
from corpusmill.speech.align.hmm.acoustics.model import STARTER_WEIGHT, AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Reals, runs
from corpusmill.speech.align.hmm.decoding.decode import Placement, log_likelihood
from corpusmill.speech.align.hmm.decoding.graph import ASIDE_PROBABILITY, Graph, Words
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.spelling.speller import NOTE, is_sounded

FOLDS = 4
"""The number of cross-validation folds. Each is scored by a model estimated from the others."""
THRESHOLD = -1.2
"""The gain that scores 0.5. It is below zero because real speech strays from its spelling."""
LONG_THRESHOLD = -0.3
"""Chance evens out over many letters, so the threshold rises towards this one."""

_CHANCE_NATS = 6.5  # Divided by the root of the number of letters.
_STRICT_THRESHOLD = 0.5
_NO_CONTRAST, _CLEAR_CONTRAST = 0.5, 1.0  # The mean gain of transcripts less that of decoys.
_ODDS_PER_NAT = 1.7  # A typical right transcript then scores about 0.97.
_WORD_ODDS_PER_NAT, _WORD_PRIOR_FRAMES = 8.0, 10  # A word's advantage is in nats a frame.
_MAX_RUN_NATS, _RUN_ODDS = 35, 7  # A wrong sentence loses about 50, and a mumbled one 10.
# Untranscribed speech costs only this share of its loss, since right transcripts omit hesitations.
_UNWRITTEN_COST_SHARE = 0.75
_ACOUSTIC_SCALE = 0.8  # Relative to the scores that place words.
_SHARE_WITH_ENCODER = 0.6  # An encoder sharpens the GMM, which would make the thresholds strict.
_PAUSE_PER_WORD, _PAUSE_PER_LETTER = 0.1, 0.02  # Probabilities.
_MIN_SCORE = 0.001  # Zero is kept for words that were not found at all.


def decoy(words: Words) -> Words:
    """A wrong transcript of the right length: the same letters, backwards."""
    return [[spelling[::-1] for spelling in variants] for variants in reversed(words)]


def threshold_for(contrast: float) -> float:
    """The threshold is stricter for a model that hardly tells its transcripts from decoys.

    Such a model was trained on wrong transcripts, so any text fits it about equally well.
    """
    ends = _STRICT_THRESHOLD, THRESHOLD
    return round(float(np.interp(contrast, (_NO_CONTRAST, _CLEAR_CONTRAST), ends)), 3)


class Confidence(NamedTuple):
    score: float
    word_scores: list[float]
    """No word scores above `score`."""
    losses: list[float]
    """See `Word.loss`."""


@dataclass(frozen=True)
class ConfidenceModel:
    model: AcousticModel
    threshold: float = THRESHOLD

    def gain(self, words: Words, graph: Graph, frames: Frames) -> float:
        """NaN if the words have no known letter."""
        return self._gain(words, graph, self._advantages(frames))

    def confidence(
        self, words: Words, frames: Frames, placed: Placement, is_clip: bool
    ) -> Confidence:
        """Stray speech at the edges counts against a clip, but not a long recording's stretch."""
        advantages, graph = self._advantages(frames), placed.graph
        pdfs, blocks = graph.pdfs[placed.raw_states], graph.blocks[placed.raw_states]
        margins, known = advantages[np.arange(len(pdfs)), pdfs], pdfs >= SHARED_PDFS
        size = 2 * len(words) + 1
        sums, counts = (np.bincount(blocks, x, size)[1::2] for x in (margins * known, known))
        by_chance = LONG_THRESHOLD - _CHANCE_NATS / np.sqrt(1 + len(graph.contexts))
        lead = self._gain(words, graph, advantages) - max(self.threshold, by_chance)
        # Many right words must not hide a wrong phrase among them.
        totals = np.cumsum([0, *sums])
        worst_run = (np.maximum.accumulate(totals) - totals).max()
        unwritten = (pdfs == SPEECH) & ~_admitted(words)[blocks]
        touching = _touching_loss(unwritten, blocks % 2 == 1, margins) if is_clip else 0
        excess = max(worst_run, touching) / _MAX_RUN_NATS
        whole = min(_score(_ODDS_PER_NAT * lead), _score(_RUN_ODDS * (1 - excess)))
        odds = _WORD_ODDS_PER_NAT * sums / (counts + _WORD_PRIOR_FRAMES)
        beside = np.bincount(
            np.minimum(blocks // 2, len(words) - 1), margins * unwritten, len(sums)
        )
        losses = np.maximum(-sums, 0) + np.maximum(-beside, 0)
        return Confidence(whole, [min(whole, _score(x)) for x in odds], losses.round(1).tolist())

    def _gain(self, words: Words, graph: Graph, advantages: Floats) -> float:
        unit_pdfs = graph.pdfs[graph.units >= 0]
        # Garbage costs nothing if the transcript has a number or a note, which may account for it.
        is_admitted = (unit_pdfs == SPEECH).any() or [NOTE] in words
        excused = advantages.copy()
        excused[:, SPEECH] *= 0 if is_admitted else _UNWRITTEN_COST_SHARE
        letters = np.count_nonzero(unit_pdfs != SPEECH) // STATES
        arcs = graph.arcs(self.model.transitions, _PAUSE_PER_WORD)
        return log_likelihood(arcs, graph.pdfs, excused) / letters if letters else np.nan

    def _advantages(self, frames: Frames) -> Floats:
        """Each pdf's score less the loop's, by frame."""
        scores = _ACOUSTIC_SCALE * self._strict.score(frames)
        return scores - self._loop_scores(scores)[:, None].astype(np.float32)

    def _loop_scores(self, scores: Floats) -> Reals:
        """What each frame adds to the log-likelihood of the loop."""
        (entries, moves), (likelihoods, best) = self._loop, below_best(scores)
        totals = np.empty(len(scores))
        _loop_forward(likelihoods, entries, moves, entries.copy(), np.empty_like(entries), totals)
        return np.log(totals) + best

    @cached_property
    def _strict(self) -> AcousticModel:
        """The model with the starter at full weight, since no wrong transcript trained that."""
        model = self.model
        share = _SHARE_WITH_ENCODER if model.projection.shape[1] > CEPSTRAL_FEATURES else 1
        return replace(
            model,
            gaussian_weight=model.gaussian_weight * share,
            starter_weight=STARTER_WEIGHT * (model.starter_weight > 0),
        )

    @cached_property
    def _loop(self) -> tuple[Reals, Reals]:
        """For each pdf, the probability of entering there, and those of its four transitions."""
        stay, step, skip = self.model.transitions.T
        places = np.arange(-SHARED_PDFS, len(stay) - SHARED_PDFS) % STATES
        places[:SHARED_PDFS] = STATES - 1
        entries = (places == 0) / max(1, len(self.model.inventory.allophones))
        entries[[SILENCE, SPEECH]] = _PAUSE_PER_LETTER, ASIDE_PROBABILITY
        is_last = places == STATES - 1
        return entries, np.array([stay, step * ~is_last, skip * (places == 0), step * is_last])


def _admitted(words: Words) -> Flags:
    """The blocks in which garbage is expected: words, and the pauses that have a note."""
    admitted, is_noted = np.ones(2 * len(words) + 1, bool), False
    for number, variants in enumerate([*words, []]):
        admitted[2 * number] = is_noted
        is_noted = NOTE in variants or (is_noted and bool(variants) and not is_sounded(variants))
    return admitted


def _touching_loss(unwritten: Flags, in_words: Flags, margins: Floats) -> float:
    """The loss of untranscribed speech that runs into the first or the last word."""
    spoken = np.flatnonzero(in_words)
    touching = (
        margins[start:end].sum()
        for start, end in runs(unwritten)
        if len(spoken) and (end == spoken[0] or start == spoken[-1] + 1)
    )
    return -float(min(touching, default=0))


def _score(log_odds: float) -> float:
    return (
        SUSPECT_BELOW if np.isnan(log_odds) else max(round(float(expit(log_odds)), 3), _MIN_SCORE)
    )


@vector_kernel
def _loop_forward(
    likelihoods: Floats, entries: Reals, moves: Reals, mass: Reals, arriving: Reals, totals: Reals
) -> None:
    """All that leaves a letter is pooled, so a frame takes linear time in the number of pdfs."""
    stay, step, skip, leave = moves[0], moves[1], moves[2], moves[3]
    pooled, total = 0.0, 1.0
    for t in range(len(likelihoods)):
        for pdf in range(len(mass)):
            arriving[pdf] = pooled * entries[pdf] + mass[pdf] * stay[pdf]
        for pdf in range(len(mass) - 2):
            arriving[pdf + 2] += mass[pdf + 1] * step[pdf + 1] + mass[pdf] * skip[pdf]
        scale, total, pooled = 1 / total, 0.0, 0.0
        for pdf in range(len(mass)):
            mass[pdf] = arriving[pdf] * scale * likelihoods[t, pdf]
        for pdf in range(len(mass)):
            total += mass[pdf]
            pooled += mass[pdf] * leave[pdf]
        totals[t] = total
