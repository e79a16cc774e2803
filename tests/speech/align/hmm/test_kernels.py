import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.acoustics.kernels import (
    add_shares,
    below_best,
    combine_streams,
    log_sum_exp,
)
from corpusmill.speech.align.hmm.features.convolution import TdnnLayer


def normal(*shape, scale=1):
    return np.random.default_rng(shape).normal(0, scale, shape).astype(np.float32)


@pytest.mark.parametrize("dilation", [1, 2, 9])
@pytest.mark.parametrize("frames", [1, 4, 37])
@pytest.mark.parametrize("width", [5, 40])
def test_a_layer_is_a_plain_convolution(dilation, frames, width):
    inputs, weight, bias = normal(frames + 2 * dilation, width), normal(3 * width, 40), normal(40)
    taps = [inputs[n * dilation :][:frames] for n in range(3)]
    expected = np.maximum(np.hstack(taps) @ weight + bias, 0) + (taps[1] if width == 40 else 0)
    assert np.allclose(TdnnLayer.of(weight, bias, dilation)(inputs), expected, atol=1e-3)


@pytest.mark.parametrize("terms", [1, 4])
def test_sums_of_exponentials_are_as_exact_as_their_type(terms):
    scores = normal(20, terms, 43, scale=10)
    scores[:, 1:2, 0] = -1e30  # An unused Gaussian.
    assert np.allclose(log_sum_exp(scores), logsumexp(scores.astype(float), 1), 1e-6, 1e-6)


@pytest.mark.parametrize("softening", [1, 10])
def test_likelihoods_are_relative_to_the_best_and_have_a_floor(softening):
    scores = normal(20, 43, scale=10)
    likelihoods, best = below_best(scores, softening)
    assert (best == scores.max(axis=1)).all()
    expected = np.exp(np.maximum(scores - best[:, None], -30).astype(float) / softening)
    assert np.allclose(likelihoods, expected, rtol=2e-6, atol=0)


def test_streams_are_weighted_and_relative_to_any_speech():
    gaussians, logs = normal(20, 43, scale=20), normal(20, 44, scale=9)[:, 1:].copy()
    noise, pause = np.linspace([0, 1], [1, 0], 20, dtype=np.float32).T.copy()
    scores = np.empty_like(gaussians)
    combine_streams(gaussians, logs, noise, pause, *np.float32([0.1, 0.3]), scores)
    ratios = np.maximum(gaussians - gaussians[:, [SPEECH]], -25)
    ratios[:, SILENCE] += noise * np.maximum(-ratios[:, SILENCE], 0)
    expected = 0.1 * ratios + 0.3 * (logs - logs[:, [SPEECH]])
    expected[:, SILENCE] += 3 * pause
    assert np.allclose(scores, expected, atol=1e-5)


def test_each_gaussian_gets_its_share_of_a_frame():
    terms, rows, pdfs = normal(20, 4, 3), normal(20, 9), np.array([0, 2, 5])
    occupancy, sums, expected = np.maximum(normal(20, 3), 0), *np.zeros((2, 4, 6, 9))
    add_shares(occupancy, pdfs, terms, log_sum_exp(terms), rows, 1e-6, sums)
    expected[:, pdfs] = np.einsum("tp,tgp,tn->gpn", occupancy, softmax(terms, 1), rows)
    assert np.allclose(sums, expected, atol=1e-4)
