"""Kernels that go between scores and probabilities, with a row for each frame.

Each does in one pass what takes NumPy five to ten. They share this file with `_exp` and `_log`,
because a cached kernel is compiled again only when its own file changes.
"""

from math import factorial

import numpy as np

from corpusmill.compiled import larger, vector_kernel
from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints, Reals

_OUTLIER_NATS = np.float32(25)  # No pdf's Gaussians count as worse, since odd frames fit none.
_QUIET_BONUS = np.float32(3)  # For silence, in frames that the front end calls a pause.
_LOG_FLOOR = np.float32(-30)  # Keeps clear of denormal numbers, which are slow.

_ONE, _LN_2, _LOG2_E = np.array([1, np.log(2), np.log2(np.e)], np.float32)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_ROOT_OF_A_HALF = np.float32(0.5**0.5).view(np.int32)
_EXP_SERIES = tuple(np.float32(1 / factorial(n)) for n in range(6, -1, -1))
_LOG_SERIES = tuple(np.float32(2 / n) for n in (7, 5, 3, 1))


def below_best(scores: Floats, softening: float = 1) -> tuple[Floats, Floats]:
    """Likelihoods with each frame's best at one, as the searches need them, and the best scores."""
    likelihoods, best = np.empty(scores.shape, np.float32), row_maxima(scores)
    _below_best(scores, best, np.float32(1 / softening), likelihoods)
    return likelihoods, best


def row_maxima(values: Floats, first: int = 0) -> Floats:
    """From column `first` on. For short rows, `max(axis=1)` is several times slower."""
    maxima = np.empty(len(values), np.float32)
    _row_maxima(values, first, maxima)
    return maxima


def log_sum_exp(scores: Floats) -> Floats:
    """Over the middle one of three axes."""
    frames, terms, columns = scores.shape
    if terms == 1:
        return scores.reshape(frames, columns)
    totals = np.empty((frames, columns), np.float32)
    _log_sum_exp(scores, np.empty(columns, np.float32), totals)
    return totals


@vector_kernel
def combine_streams(
    gaussians: Floats,
    starter: Floats,
    noise: Floats,
    speech: Flags,
    gaussian_weight: np.float32,
    starter_weight: np.float32,
    scores: Floats,
) -> None:
    """From log-likelihoods and likelihoods, the weighted sum of their log-ratios to any speech."""
    for t in range(len(scores)):
        gaussian_base, starter_base = gaussians[t, SPEECH], _log(starter[t, SPEECH])
        for pdf in range(scores.shape[1]):
            ratio = max(gaussians[t, pdf] - gaussian_base, -_OUTLIER_NATS)
            aid = _log(starter[t, pdf]) - starter_base
            scores[t, pdf] = gaussian_weight * ratio + starter_weight * aid
        if starter_weight:
            # The Gaussians of silence have not heard every noise, so they get no say against one.
            against = min(max(gaussian_base - gaussians[t, SILENCE], 0), _OUTLIER_NATS)
            scores[t, SILENCE] += gaussian_weight * noise[t] * against
        if not speech[t]:
            scores[t, SILENCE] += _QUIET_BONUS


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
    """Add each frame's row to the sums of the Gaussians that explain it, in their shares."""
    for t in range(len(occupancy)):
        for column in range(len(pdfs)):
            if not occupancy[t, column]:
                continue
            pdf = pdfs[column]
            for gaussian in range(len(sums)):
                share = occupancy[t, column] * _exp(scores[t, gaussian, column] - totals[t, column])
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
def _below_best(scores: Floats, best: Floats, sharpness: np.float32, likelihoods: Floats) -> None:
    for t in range(len(scores)):
        top = best[t]
        for column in range(scores.shape[1]):
            likelihoods[t, column] = _exp(max(scores[t, column] - top, _LOG_FLOOR) * sharpness)


@vector_kernel
def _log_sum_exp(scores: Floats, best: Floats, totals: Floats) -> None:
    for t in range(len(scores)):
        for column in range(len(best)):
            best[column], totals[t, column] = scores[t, 0, column], 0
        for term in range(1, scores.shape[1]):
            for column in range(len(best)):
                best[column] = larger(best[column], scores[t, term, column])
        for term in range(scores.shape[1]):
            for column in range(len(best)):
                totals[t, column] += _exp(scores[t, term, column] - best[column])
        for column in range(len(best)):
            totals[t, column] = best[column] + _log(totals[t, column])


# A loop that calls the C library's functions takes one number at a time. These are as exact as
# 32 bits allow, and are plain arithmetic, which the compiler does on eight.


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """A power of two, times the Taylor series of what is left. It stops falling at the floor."""
    x = max(x, _LOG_FLOOR)
    twos = np.rint(x * _LOG2_E)
    rest, total = x - twos * _LN_2, _EXP_SERIES[0]
    for coefficient in _EXP_SERIES[1:]:
        total = total * rest + coefficient
    return total * np.int32((np.int32(twos) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32)


@vector_kernel
def _log(x: np.float32) -> np.float32:
    """Of a power of two, plus that of a number m near 1, which is 2 artanh((m - 1) / (m + 1))."""
    bits = np.float32(x).view(np.int32)
    twos = np.int32(np.int32(bits - _ROOT_OF_A_HALF) >> _MANTISSA_BITS)
    near_one = np.int32(bits - (twos << _MANTISSA_BITS)).view(np.float32)
    ratio, total = (near_one - _ONE) / (near_one + _ONE), _LOG_SERIES[0]
    for coefficient in _LOG_SERIES[1:]:
        total = total * (ratio * ratio) + coefficient
    return total * ratio + np.float32(twos) * _LN_2
