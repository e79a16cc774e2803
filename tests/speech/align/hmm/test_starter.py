"""The starter, as the aligner runs it."""

import numpy as np
import pytest
import soundfile
import torch
from scipy.signal import oaconvolve

from corpusmill.formats.audio.fbank import fbank
from corpusmill.speech.align.hmm.acoustics.phonetics import FIRST_PHONE
from corpusmill.speech.align.hmm.features import starter as module
from corpusmill.speech.align.hmm.features.starter import FEATURES, Starter, levelled
from starter.network import Network
from tests.support import ROOT

RATE, STARTER = FEATURES.sample_rate, Starter.load()


@pytest.fixture(scope="module")
def speech():
    files = sorted((ROOT / "demo/speech/john").glob("*.opus"))[:9]
    return np.concatenate([soundfile.read(file, dtype="float32")[0] for file in files])


def bands(samples):
    return fbank(samples.astype(np.float32), RATE, FEATURES.num_mel_bins)


def posteriors(samples):
    return STARTER.posteriors(STARTER.embed(bands(samples), FEATURES))


def test_it_gives_what_pytorch_trained(speech):
    # The slow branch's steps start in the padding, 19 frames before the first.
    inputs, network = torch.from_numpy(levelled(bands(speech))[None, 1:1001]), Network()
    network.resume(STARTER, inputs)
    expected = network(inputs)[0][0].softmax(1).detach().numpy()
    assert posteriors(speech)[101:901] == pytest.approx(expected[100:900], abs=0.01)


def test_blocks_leave_no_seam(speech, monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_FRAMES", 10**6)
    whole = posteriors(speech)
    monkeypatch.setattr(module, "_BLOCK_FRAMES", 400)
    assert abs(posteriors(speech) - whole).max() < 0.001


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_few_frames_get_a_row_each(speech, frames):
    assert STARTER.embed(bands(speech)[:frames], FEATURES).shape == (frames, 40)


def test_a_voice_across_a_hall_is_still_speech(speech):
    times = np.arange(RATE) / RATE
    echoes = np.random.default_rng(0).normal(size=RATE) * 10 ** (-3 * times)
    near, far = (
        posteriors(samples)[:, FIRST_PHONE:].sum(axis=1) > 0.5
        for samples in (speech, oaconvolve(speech, echoes)[: len(speech)])
    )
    assert far[near].mean() > 0.9
