"""Baum-Welch training: the steps that `recipe` puts in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from corpusmill.compiled import vector_kernel
from corpusmill.speech.align.hmm.acoustics.gmm import powers
from corpusmill.speech.align.hmm.acoustics.inventory import (
    SHARED_PDFS,
    SILENCE,
    SPEECH,
    STATES,
    Context,
    Inventory,
)
from corpusmill.speech.align.hmm.acoustics.model import Acoustics, expected_blends
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals
from corpusmill.speech.align.hmm.decoding.graph import Graph
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.features.projection import discriminants
from corpusmill.speech.align.hmm.spelling.phonetics import timbre
from corpusmill.speech.align.hmm.timings.confidence import FOLDS, Judge
from corpusmill.speech.align.hmm.training.counts import Counts
from corpusmill.speech.align.hmm.training.expectation import Example, Expect, Lesson
from corpusmill.speech.align.hmm.training.tying import grow_trees


@dataclass(frozen=True)
class Pass:
    acoustics: Acoustics
    folds: list[Counts]
    log_likelihood: float
    """Of the Gaussians, per frame, before the update."""
    states: list[Ints | None]
    """Of each example, at each frame."""

    def judges(self) -> list[Judge]:
        """For each fold, a model of one Gaussian to a pdf that learned from the other folds."""
        others = [_total(self.folds[:n] + self.folds[n + 1 :]) for n in range(FOLDS)]
        return [Judge(counts.pooled().estimate(self.acoustics)) for counts in others]


def untrained(inventory: Inventory, features: int, starter_weight: float) -> Acoustics:
    """The model that knows only what the starter does. Its Gaussians are to describe cepstra."""
    counts = Counts.zeros(1, inventory.num_pdfs, CEPSTRAL_FEATURES)
    projection = np.eye(features, CEPSTRAL_FEATURES, dtype=np.float32)
    mixtures, blends = counts.mixtures(), expected_blends(inventory)
    blank = Acoustics(inventory, projection, mixtures, blends, counts.moves, 0, starter_weight)
    return counts.estimate(blank)


def flat_start(start: Acoustics, examples: Sequence[Example]) -> Acoustics:
    """Silence is the mean of the quiet frames, and every sound is near the mean of the rest."""
    counts = Counts.zeros(*start.mixtures.means.shape)
    for example in examples:
        frames, speech = start.powers(example.frames), example.frames.speech.astype(np.int64)
        quiet, loud = _sums(frames, speech, 2)
        counts.powers[0, SILENCE] += quiet
        counts.powers[0, SPEECH:] += loud
    acoustics = counts.estimate(start)
    timbres = np.reshape([timbre(sound) for sound in start.inventory.allophones], (-1, 2))
    acoustics.mixtures.means[0, SHARED_PDFS:, :2] += np.repeat(timbres, STATES, axis=0)
    return replace(acoustics, gaussian_weight=0) if start.starter_weight else acoustics


def reestimate(acoustics: Acoustics, expect: Expect) -> Pass:
    folds, log_likelihood, states = expect(acoustics)
    total = _total(folds)
    per_frame = log_likelihood / max(1, total.occupancy.sum())
    return Pass(total.estimate(acoustics), folds, per_frame, states)


def split_gaussians(done: Pass) -> Acoustics:
    mixtures = done.acoustics.mixtures.split(_total(done.folds).occupancy)
    return replace(done.acoustics, mixtures=mixtures)


def add_encoder(done: Pass, lessons: Sequence[Lesson]) -> Acoustics:
    """Start the Gaussians again, on the cepstra and what of any encoder best tells pdfs apart."""
    has_encoder = len(done.acoustics.projection) > CEPSTRAL_FEATURES
    if not has_encoder or not (aligned := list(_aligned(done, lessons))):
        return done.acoustics
    features = [example.frames.features for example, _, _ in aligned]
    pdfs = [graph.pdfs[states] for _, graph, states in aligned]
    count = done.acoustics.inventory.num_pdfs
    encoded = discriminants([rows[:, CEPSTRAL_FEATURES:] for rows in features], pdfs, count)
    projection = block_diag(np.eye(CEPSTRAL_FEATURES, dtype=np.float32), encoded)
    sums = np.zeros((count, 1 + 2 * projection.shape[1]))
    for rows, labels in zip(features, pdfs, strict=True):
        sums += _sums(powers(rows @ projection), labels, count)
    counts = replace(_total(done.folds), powers=sums[None])
    return counts.estimate(replace(done.acoustics, projection=projection))


def tie_contexts(done: Pass, lessons: Sequence[Lesson]) -> Acoustics:
    """Start again with pdfs for each class of context that the pass shows, of one Gaussian each."""
    before = done.acoustics
    size = 1 + 2 * before.projection.shape[1]
    sums: dict[Context, Reals] = defaultdict(lambda: np.zeros((STATES, size)))
    shared = np.zeros((SHARED_PDFS, size))
    for example, graph, states in _aligned(done, lessons):
        frames = before.powers(example.frames)
        by_state = _sums(frames, states, len(graph.pdfs))
        shared[SILENCE] += by_state[graph.pdfs == SILENCE].sum(axis=0)
        by_unit = by_state[graph.units >= 0].reshape(-1, STATES, size)
        for context, unit_sums in zip(graph.contexts, by_unit, strict=True):
            sums[context] += unit_sums
    inventory, leaves = grow_trees(sums, list(before.inventory.trees), size)
    parents = inventory.pdfs_without_context
    total = _total(done.folds)
    counts = Counts(
        np.vstack([shared, *leaves])[None], total.classes[parents], total.moves[parents]
    )
    return counts.estimate(replace(before, inventory=inventory))


def _aligned(done: Pass, lessons: Sequence[Lesson]) -> Iterator[tuple[Example, Graph, Ints]]:
    for lesson, states in zip(lessons, done.states, strict=True):
        if states is not None:
            yield lesson.example, lesson.graph, states


def _sums(rows: Floats, labels: Ints, count: int) -> Reals:
    """Of the rows that have each label."""
    sums = np.zeros((count, rows.shape[1]))
    _add_rows(rows, labels, sums)
    return sums


def _total(counts: Sequence[Counts]) -> Counts:
    return sum(counts[1:], counts[0])


@vector_kernel
def _add_rows(rows: Floats, labels: Ints, sums: Reals) -> None:
    for t in range(len(rows)):
        label = labels[t]
        for n in range(rows.shape[1]):
            sums[label, n] += rows[t, n]
