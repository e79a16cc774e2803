"""Compiled loops over scores and likelihoods, with a row for each frame.

Whole arrays go through NumPy's `exp` and `log`, which are vectorised where numba's are not.
"""

import numpy as np

from corpusmill.runtime.compiled import larger, vector_kernel
from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals

_OUTLIER_NATS = np.float32(25)  # Limits the Gaussians' penalty, because odd frames fit no pdf.
_QUIET_BONUS = np.float32(3)  # For silence, in frames that the front end calls a pause.
_LOG_FLOOR = np.float32(-30)  # Keeps clear of denormal numbers, which are slow.


def below_best(scores: Floats, softening: float = 1) -> tuple[Floats, Floats]:
    """Likelihoods with each frame's best at one, as the searches need them, and the best scores."""
    likelihoods, best = np.empty(scores.shape, np.float32), row_maxima(scores)
    _subtract_best(scores, best, np.float32(1 / softening), likelihoods)
    return np.exp(likelihoods, out=likelihoods), best


def row_maxima(values: Floats, first: int = 0) -> Floats:
    """From column `first` on. For short rows, `max(axis=1)` is several times slower."""
    maxima = np.empty(len(values), np.float32)
    _row_maxima(values, first, maxima)
    return maxima


def log_sum_exp(scores: Floats) -> Floats:
    """Over the middle one of three axes."""
    if scores.shape[1] == 1:
        return scores[:, 0]
    best, terms = scores[:, 0].copy(), np.empty_like(scores)
    _subtract_best_term(scores, best, terms)
    best += np.log(np.einsum("tgp->tp", np.exp(terms, out=terms)))
    return best


@vector_kernel
def combine_streams(
    gaussians: Floats,
    starter: Floats,
    noise: Floats,
    pause: Floats,
    gaussian_weight: np.float32,
    starter_weight: np.float32,
    scores: Floats,
) -> None:
    """The weighted sum of the two streams' log-likelihoods, each less that of any speech."""
    for t in range(len(scores)):
        gaussian_base, starter_base = gaussians[t, SPEECH], starter[t, SPEECH]
        for pdf in range(scores.shape[1]):
            ratio = max(gaussians[t, pdf] - gaussian_base, -_OUTLIER_NATS)
            starter_ratio = starter[t, pdf] - starter_base
            scores[t, pdf] = gaussian_weight * ratio + starter_weight * starter_ratio
        if starter_weight:
            # Silence's Gaussians do not cover every noise, so in noise their penalty is undone.
            against = min(max(gaussian_base - gaussians[t, SILENCE], 0), _OUTLIER_NATS)
            scores[t, SILENCE] += gaussian_weight * noise[t] * against
        scores[t, SILENCE] += _QUIET_BONUS * pause[t]


@vector_kernel
def add_shares(
    occupancy: Floats,
    pdfs: Ints,
    scores: Floats,
    totals: Floats,
    rows: Floats,
    least: float,
    sums: Reals,
) -> None:
    """Accumulate each frame's row for each Gaussian, weighted by the Gaussian's posterior."""
    for t in range(len(occupancy)):
        for column in range(len(pdfs)):
            if not occupancy[t, column]:
                continue
            pdf = pdfs[column]
            for gaussian in range(len(sums)):
                log_share = max(scores[t, gaussian, column] - totals[t, column], _LOG_FLOOR)
                share = occupancy[t, column] * np.exp(log_share)
                if share > least:
                    for n in range(rows.shape[1]):
                        sums[gaussian, pdf, n] += share * rows[t, n]


@vector_kernel
def _row_maxima(values: Floats, first: int, maxima: Floats) -> None:
    for t in range(len(values)):
        row, top = values[t, first:], values[t, first]
        for column in range(len(row)):
            top = larger(top, row[column])
        maxima[t] = top


@vector_kernel
def _subtract_best(scores: Floats, best: Floats, scale: np.float32, differences: Floats) -> None:
    for t in range(len(scores)):
        top = best[t]
        for column in range(scores.shape[1]):
            differences[t, column] = max(scores[t, column] - top, _LOG_FLOOR) * scale


@vector_kernel
def _subtract_best_term(scores: Floats, best: Floats, differences: Floats) -> None:
    """`best` comes in as the first term, and leaves as the largest."""
    frames, terms, columns = scores.shape
    for t in range(frames):
        for term in range(1, terms):
            for n in range(columns):
                best[t, n] = larger(best[t, n], scores[t, term, n])
        for term in range(terms):
            for n in range(columns):
                differences[t, term, n] = max(scores[t, term, n] - best[t, n], _LOG_FLOOR)
