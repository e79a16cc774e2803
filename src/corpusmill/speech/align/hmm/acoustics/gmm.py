"""A mixture of diagonal Gaussians for each pdf."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel
from corpusmill.speech.align.hmm.acoustics.kernels import log_sum_exp
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals

# A Gaussian's variance is smoothed towards its pdf's, and a pdf's towards the global one.
_PRIOR_FRAMES = 10.0
_MIN_VARIANCE_SHARE = 0.01
_FRAMES_PER_GAUSSIAN = 40
_SPLIT_DEVIATIONS = 0.2
_UNUSED = 1e-30


def powers(features: Floats) -> Floats:
    """1, x and x² for each frame. Both scores and statistics are linear in these."""
    rows = np.empty((len(features), 1 + 2 * features.shape[1]), np.float32)
    _powers(features, rows)
    return rows


@dataclass(frozen=True)
class Mixtures:
    """Arrays are indexed by Gaussian, pdf and dimension. Unused Gaussians have no weight."""

    weights: Reals
    means: Reals
    variances: Reals

    @classmethod
    def estimate(cls, sums: Reals) -> "Mixtures":
        """From each Gaussian's sum of `powers`, smoothed towards its pdf's and the global sums."""
        counts = sums[..., :1]
        overall = _mean_and_variance(sums.sum(axis=(0, 1)), 0.0, 1.0)
        per_pdf = _mean_and_variance(sums.sum(axis=0), *overall)
        means, variances = _mean_and_variance(sums, *per_pdf)
        weights = counts[..., 0] * (counts[..., 0] > 1)
        weights[0] += weights.sum(axis=0) == 0
        floor = _MIN_VARIANCE_SHARE * overall[1]
        return cls(weights / weights.sum(axis=0), means, np.maximum(variances, floor))

    def split(self, occupancy: Reals) -> "Mixtures":
        """Split every Gaussian that has enough frames for two."""
        chosen = self.weights * occupancy >= 2 * _FRAMES_PER_GAUSSIAN
        signs = np.random.default_rng(len(self.weights)).choice([-1, 1], self.means.shape[-1])
        step = _SPLIT_DEVIATIONS * np.sqrt(self.variances) * signs * chosen[..., None]
        halves = self.weights * chosen / 2
        return Mixtures(
            np.concatenate([self.weights - halves, halves]),
            np.concatenate([self.means + step, self.means - step]),
            np.concatenate([self.variances, self.variances]),
        )

    def score(self, frames: Floats, pdfs: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Log-likelihoods by frame and pdf, and their terms by frame, Gaussian and pdf.

        `frames` are `powers`.
        """
        coefficients = self._coefficients[:, pdfs]
        terms = frames @ coefficients.reshape(-1, frames.shape[1]).T
        terms = terms.reshape(len(frames), *coefficients.shape[:2])
        return log_sum_exp(terms), terms

    @cached_property
    def _coefficients(self) -> NDArray[np.float32]:
        spread = np.log(2 * np.pi * self.variances) + self.means**2 / self.variances
        constant = np.log(self.weights + _UNUSED) - 0.5 * spread.sum(axis=-1)
        constant[self.weights == 0] = -1 / _UNUSED
        parts = [constant[..., None], self.means / self.variances, -0.5 / self.variances]
        return np.concatenate(parts, axis=-1).astype(np.float32)


def _mean_and_variance(
    sums: Reals, prior_mean: Reals | float, prior_variance: Reals | float
) -> tuple[Reals, Reals]:
    counts, (first, second) = sums[..., :1], np.split(sums[..., 1:], 2, axis=-1)
    mean = (first + prior_mean) / (counts + 1)
    scatter = second - 2 * mean * first + counts * mean**2
    return mean, (scatter + _PRIOR_FRAMES * prior_variance) / (counts + _PRIOR_FRAMES)


@kernel
def _powers(features: Floats, rows: Floats) -> None:
    size = features.shape[1]
    for t in range(len(rows)):
        rows[t, 0] = 1
        for n in range(size):
            rows[t, 1 + n], rows[t, 1 + size + n] = features[t, n], features[t, n] * features[t, n]
