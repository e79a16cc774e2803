"""How well a transcript fits its audio.

The transcript competes with all the others that could have been written: a loop of letters in any
order. Its gain is the log-likelihood ratio between the two, in nats for each letter. The model that
compares them has not learned from the utterance, and no gain is relative to other utterances.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from corpusmill.compiled import vector_kernel
from corpusmill.formats.alignments import SUSPECT_BELOW
from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SILENCE, SPEECH, STATES
from corpusmill.speech.align.hmm.acoustics.kernels import below_best
from corpusmill.speech.align.hmm.acoustics.model import STARTER_WEIGHT, AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Reals, runs
from corpusmill.speech.align.hmm.decoding.decode import Placement, log_likelihood
from corpusmill.speech.align.hmm.decoding.graph import ASIDE_PROBABILITY, Graph, Words
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.spelling.speller import NOTE, is_sounded

FOLDS = 4
"""The speech is dealt into this many parts, and each has a judge that learned from the others."""
THRESHOLD = -1.2
"""The gain that scores 0.5. It is below zero because real speech strays from its spelling."""
LONG_THRESHOLD = -0.3
"""Chance evens out over many letters, so the mark rises towards this one."""

_CHANCE_NATS = 6.5  # Divided by the root of the number of letters.
_STRICT_THRESHOLD = 0.5
_NO_CONTRAST, _CLEAR_CONTRAST = 0.5, 1.0  # Of transcripts over their decoys, in nats a letter.
_ODDS_PER_NAT = 1.7  # A typical right transcript then scores about 0.97.
_WORD_ODDS_PER_NAT, _WORD_PRIOR_FRAMES = 8.0, 10  # A word's advantage is in nats a frame.
_MAX_RUN_NATS, _RUN_ODDS = 35, 7  # A wrong sentence loses about 50, and a mumbled one 10.
_MAX_TOUCHING_NATS = 7  # Half a second of clear speech loses about 20, and a hesitation 4.
# Of what untranscribed speech loses to the loop, since right transcripts leave hesitations out.
_UNWRITTEN_COST_SHARE = 0.75
_SHARPNESS = 0.8  # Times the scores that place words.
_SHARE_WITH_ENCODER = 0.6  # Its Gaussians are surer, and the marks would be too strict for them.
_PAUSE_PER_WORD, _PAUSE_PER_LETTER = 0.1, 0.02  # Probabilities.
_MIN_SCORE = 0.001  # Zero is kept for words that were not found at all.


def decoy(words: Words) -> Words:
    """A wrong transcript of the right length: the same letters, backwards."""
    return [[spelling[::-1] for spelling in variants] for variants in reversed(words)]


def threshold(contrast: float) -> float:
    """A judge that hardly tells its corpus's transcripts from decoys gives no benefit of doubt.

    It has learned from wrong transcripts, so to it one text fits about as well as another.
    """
    marks = _STRICT_THRESHOLD, THRESHOLD
    return round(float(np.interp(contrast, (_NO_CONTRAST, _CLEAR_CONTRAST), marks)), 3)


class Confidence(NamedTuple):
    score: float
    word_scores: list[float]
    """None is above the whole's."""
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
        """The edges of a clip are all that it has. A long recording's stretch has neighbours."""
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
        excess = max(worst_run / _MAX_RUN_NATS, touching / _MAX_TOUCHING_NATS)
        whole = min(_score(_ODDS_PER_NAT * lead), _score(_RUN_ODDS * (1 - excess)))
        odds = _WORD_ODDS_PER_NAT * sums / (counts + _WORD_PRIOR_FRAMES)
        beside = np.bincount(
            np.minimum(blocks // 2, len(words) - 1), margins * unwritten, len(sums)
        )
        losses = np.maximum(-sums, 0) + np.maximum(-beside, 0)
        return Confidence(whole, [min(whole, _score(x)) for x in odds], losses.round(1).tolist())

    def _gain(self, words: Words, graph: Graph, advantages: Floats) -> float:
        unit_pdfs = graph.pdfs[graph.units >= 0]
        # A transcript with a number or a note admits to sounds that it does not spell.
        is_admitted = (unit_pdfs == SPEECH).any() or [NOTE] in words
        excused = advantages.copy()
        excused[:, SPEECH] *= 0 if is_admitted else _UNWRITTEN_COST_SHARE
        letters = np.count_nonzero(unit_pdfs != SPEECH) // STATES
        arcs = graph.arcs(self.model.transitions, _PAUSE_PER_WORD)
        return log_likelihood(arcs, graph.pdfs, excused) / letters if letters else np.nan

    def _advantages(self, frames: Frames) -> Floats:
        """Of each pdf over the loop, by frame."""
        scores = _SHARPNESS * self._strict.score(frames)
        return scores - self._loop_scores(scores)[:, None].astype(np.float32)

    def _loop_scores(self, scores: Floats) -> Reals:
        """What each frame adds to the log-likelihood of the loop."""
        (entries, moves), (likelihoods, best) = self._loop, below_best(scores)
        totals = np.empty(len(scores))
        _loop_forward(likelihoods, entries, moves, entries.copy(), np.empty_like(entries), totals)
        return np.log(totals) + best

    @cached_property
    def _strict(self) -> AcousticModel:
        """The starter keeps its whole weight here, since no wrong transcript has taught it."""
        model = self.model
        share = _SHARE_WITH_ENCODER if model.projection.shape[1] > CEPSTRAL_FEATURES else 1
        return replace(
            model,
            gaussian_weight=model.gaussian_weight * share,
            starter_weight=STARTER_WEIGHT * (model.starter_weight > 0),
        )

    @cached_property
    def _loop(self) -> tuple[Reals, Reals]:
        """For each pdf, the probability of entering there, and those of its four ways on."""
        stay, step, skip = self.model.transitions.T
        places = np.arange(-SHARED_PDFS, len(stay) - SHARED_PDFS) % STATES
        places[:SHARED_PDFS] = STATES - 1
        entries = (places == 0) / max(1, len(self.model.inventory.allophones))
        entries[[SILENCE, SPEECH]] = _PAUSE_PER_LETTER, ASIDE_PROBABILITY
        is_last = places == STATES - 1
        return entries, np.array([stay, step * ~is_last, skip * (places == 0), step * is_last])


def _admitted(words: Words) -> Flags:
    """The blocks in which the transcript admits to speech that it does not spell."""
    admitted, is_noted = np.ones(2 * len(words) + 1, bool), False
    for number, variants in enumerate([*words, []]):
        admitted[2 * number] = is_noted
        is_noted = NOTE in variants or (is_noted and bool(variants) and not is_sounded(variants))
    return admitted


def _touching_loss(unwritten: Flags, in_words: Flags, margins: Floats) -> float:
    """Of unwritten speech that runs into the first word or the last, whose edge is then a guess."""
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
