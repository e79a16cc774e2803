import kaldi_native_fbank
import kaldiio
import numpy as np
import pytest
import soundfile

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.audio.fbank import fbank
from corpusmill.formats.rejections import read_rejections
from corpusmill.records import Clip
from corpusmill.speech.features.extract import extract_features
from corpusmill.speech.features.index import index_features
from tests.support import run


def noise(samples):
    return np.random.default_rng(samples).uniform(-0.3, 0.3, samples).astype(np.float32)


@pytest.mark.parametrize(
    ("samples", "rate", "bins"),
    [(50_001, 16000, 40), (8000, 8000, 23), (9999, 44100, 80), (100, 16000, 40)],
)
def test_filterbanks_are_kaldis(samples, rate, bins):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.frame_opts.samp_freq = rate
    options.mel_opts.num_bins = bins
    peer = kaldi_native_fbank.OnlineFbank(options)
    peer.accept_waveform(rate, noise(samples) * 32768)
    peer.input_finished()
    expected = [peer.get_frame(frame) for frame in range(peer.num_frames_ready)]
    np.testing.assert_allclose(fbank(noise(samples), rate, bins), expected, atol=5e-3)


def test_a_shard_holds_what_compute_fbank_feats_gives_and_rejects_a_broken_file(tmp_path, kaldi):
    soundfile.write(tmp_path / "good.wav", noise(20_000), 16000, "PCM_16")
    (tmp_path / "broken.wav").write_bytes(b"RIFF and nothing more")
    clips = [Clip(name, str(tmp_path / f"{name}.wav"), "", 1.25) for name in ("broken", "good")]
    extract_features(clips, FeatureSettings(), tmp_path / "shard")
    shard = tmp_path / "shard"
    index_features("c", 1, [shard], [], shard / "rejected.tsv", tmp_path / "feats.scp")

    (tmp_path / "wav.scp").write_text("good good.wav\n")
    options = ["--dither=0", "--snip-edges=false", "--num-mel-bins=40"]
    run(kaldi / "compute-fbank-feats", *options, "scp:wav.scp", "ark:kaldi.ark", cwd=tmp_path)
    [(key, expected)] = kaldiio.load_ark(str(tmp_path / "kaldi.ark"))
    ours = dict(kaldiio.load_scp_sequential(str(tmp_path / "feats.scp")))
    assert list(ours) == [key]
    np.testing.assert_allclose(ours[key], expected, atol=5e-3)
    [rejection] = read_rejections(tmp_path / "shard/rejected.tsv")
    assert (rejection.id, rejection.reason) == ("broken", "corrupt_audio")
