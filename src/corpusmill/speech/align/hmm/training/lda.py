"""Linear discriminant analysis: the few directions of many features that tell the pdfs apart."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from corpusmill.speech.align.hmm.acoustics.inventory import SPEECH
from corpusmill.speech.align.hmm.arrays import Floats, Ints

_DIMENSIONS = 24  # Fewer than the cepstra, whose time resolution is finer.
_PRIOR_FRAMES_PER_FEATURE = 5  # With fewer frames, the features are taken as uncorrelated.


def discriminants(features: Sequence[Floats], pdfs: Sequence[Ints], num_pdfs: int) -> Floats:
    """A matrix to multiply features by, given the pdf of each frame of each utterance."""
    size = features[0].shape[1]
    counts, sums, scatter = np.zeros(num_pdfs), np.zeros((num_pdfs, size)), np.zeros((size, size))
    for rows, labels in zip(features, pdfs, strict=True):
        known, labels = rows[labels != SPEECH].astype(np.float32), labels[labels != SPEECH]
        members = labels == np.arange(num_pdfs)[:, None]
        counts += members.sum(axis=1)
        sums += members.astype(np.float32) @ known
        scatter += known.T @ known
    frames = counts.sum() + 1
    explained = sums.T @ (sums / np.maximum(counts, 1)[:, None])
    between = explained - np.outer(sums.sum(axis=0), sums.sum(axis=0)) / frames
    prior = _PRIOR_FRAMES_PER_FEATURE * size * np.diag(np.diag(scatter) / frames + 1e-3)
    within = scatter - explained + prior
    _, vectors = scipy.linalg.eigh(between / frames, within / frames)
    return np.ascontiguousarray(vectors[:, ::-1][:, :_DIMENSIONS], np.float32)
