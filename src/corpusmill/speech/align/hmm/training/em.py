"""Baum-Welch training: the steps that `recipe` puts in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from corpusmill.speech.align.hmm.acoustics.gmm import powers
from corpusmill.speech.align.hmm.acoustics.inventory import (
    SHARED_PDFS,
    SILENCE,
    SPEECH,
    STATES,
    Context,
    Inventory,
)
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel, expected_blends
from corpusmill.speech.align.hmm.acoustics.phonetics import timbre
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals
from corpusmill.speech.align.hmm.decoding.graph import Graph
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.training.accumulators import Accumulators, total_of
from corpusmill.speech.align.hmm.training.expectation import CompiledExample, Pass, TrainingExample
from corpusmill.speech.align.hmm.training.lda import discriminants
from corpusmill.speech.align.hmm.training.tying import grow_trees


def untrained(inventory: Inventory, features: int, starter_weight: float) -> AcousticModel:
    """The model before training, which scores with the starter alone. Its GMM is of cepstra."""
    counts = Accumulators.zeros(1, inventory.num_pdfs, CEPSTRAL_FEATURES)
    projection = np.eye(features, CEPSTRAL_FEATURES, dtype=np.float32)
    mixtures, blends = counts.mixtures(), expected_blends(inventory)
    blank = AcousticModel(inventory, projection, mixtures, blends, counts.moves, 0, starter_weight)
    return counts.estimate(blank)


def flat_start(start: AcousticModel, examples: Sequence[TrainingExample]) -> AcousticModel:
    """Silence is the mean of the quiet frames, and every sound is near the mean of the rest."""
    counts = Accumulators.zeros(*start.mixtures.means.shape)
    for example in examples:
        frames, speech = start.powers(example.frames), example.frames.speech.astype(np.int64)
        quiet, loud = _sums(frames, speech, 2)
        counts.powers[0, SILENCE] += quiet
        counts.powers[0, SPEECH:] += loud
    model = counts.estimate(start)
    timbres = np.reshape([timbre(sound) for sound in start.inventory.allophones], (-1, 2))
    model.mixtures.means[0, SHARED_PDFS:, :2] += np.repeat(timbres, STATES, axis=0)
    return replace(model, gaussian_weight=0) if start.starter_weight else model


def split_gaussians(done: Pass) -> AcousticModel:
    mixtures = done.model.mixtures.split(total_of(done.folds).occupancy)
    return replace(done.model, mixtures=mixtures)


def add_encoder(done: Pass, compiled: Sequence[CompiledExample]) -> AcousticModel:
    """If there is an encoder, estimate a new GMM on the cepstra and the LDA of its output."""
    has_encoder = len(done.model.projection) > CEPSTRAL_FEATURES
    if not has_encoder or not (aligned := list(_aligned(done, compiled))):
        return done.model
    features = [example.frames.features for example, _, _ in aligned]
    pdfs = [graph.pdfs[states] for _, graph, states in aligned]
    count = done.model.inventory.num_pdfs
    encoded = discriminants([rows[:, CEPSTRAL_FEATURES:] for rows in features], pdfs, count)
    projection = block_diag(np.eye(CEPSTRAL_FEATURES, dtype=np.float32), encoded)
    sums = np.zeros((count, 1 + 2 * projection.shape[1]))
    for rows, labels in zip(features, pdfs, strict=True):
        sums += _sums(powers(rows @ projection), labels, count)
    counts = replace(total_of(done.folds), powers=sums[None])
    return counts.estimate(replace(done.model, projection=projection))


def tie_contexts(done: Pass, compiled: Sequence[CompiledExample]) -> AcousticModel:
    """Build the decision trees from this pass, and give each tied state one Gaussian."""
    before = done.model
    size = 1 + 2 * before.projection.shape[1]
    sums: dict[Context, Reals] = defaultdict(lambda: np.zeros((STATES, size)))
    shared = np.zeros((SHARED_PDFS, size))
    for example, graph, states in _aligned(done, compiled):
        frames = before.powers(example.frames)
        by_state = _sums(frames, states, len(graph.pdfs))
        shared[SILENCE] += by_state[graph.pdfs == SILENCE].sum(axis=0)
        by_unit = by_state[graph.units >= 0].reshape(-1, STATES, size)
        for context, unit_sums in zip(graph.contexts, by_unit, strict=True):
            sums[context] += unit_sums
    inventory, leaves = grow_trees(sums, list(before.inventory.trees), size)
    parents = inventory.pdfs_without_context
    total = total_of(done.folds)
    counts = Accumulators(
        np.vstack([shared, *leaves])[None], total.classes[parents], total.moves[parents]
    )
    return counts.estimate(replace(before, inventory=inventory))


def _aligned(
    done: Pass, compiled: Sequence[CompiledExample]
) -> Iterator[tuple[TrainingExample, Graph, Ints]]:
    for item, states in zip(compiled, done.states, strict=True):
        if states is not None:
            yield item.example, item.graph, states


def _sums(rows: Floats, labels: Ints, count: int) -> Reals:
    """The sum of the rows that have each label."""
    width = rows.shape[1]
    cells = labels[:, None] * width + np.arange(width)
    sums = np.bincount(cells.ravel(), rows.ravel(), count * width)
    return np.asarray(sums, np.float64).reshape(count, width)
