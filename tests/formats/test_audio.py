import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from corpusmill.errors import UserError
from corpusmill.formats.audio import load_clip, probe_audio
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from tests.corpora.writing import RATE, noise, reasons, scan, write, write_audio, write_pair


def load(path, **segment):
    return load_clip(Clip("a", str(path), "", 0, **segment), RATE).samples


def tone(seconds, rate=RATE):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)


@pytest.mark.parametrize(
    ("name", "format", "subtype", "rate", "tolerance"),
    [
        ("a.wav", "WAV", "PCM_U8", 8000, 0.02),
        ("a.WAV", "WAVEX", "PCM_24", 44100, 1e-3),
        ("a.wav", "WAV", "FLOAT", 48000, 1e-3),
        ("a.flac", "FLAC", "PCM_16", 22050, 1e-3),
        ("a.sph", "NIST", "ULAW", 8000, 0.03),
        ("a.mp3", "MP3", "MPEG_LAYER_III", 32000, 0.05),
        ("a.opus", "OGG", "OPUS", 48000, 0.05),
    ],
)
def test_any_format_rate_and_depth(tmp_path, name, format, subtype, rate, tolerance):
    soundfile.write(tmp_path / name, tone(3, rate), rate, subtype, format=format)
    whole, part = load(tmp_path / name), load(tmp_path / name, offset_s=2, duration_s=0.5)
    assert (len(whole), len(part)) == (3 * RATE, RATE // 2)
    np.testing.assert_allclose(whole[800:-800], tone(3)[800:-800], atol=tolerance)
    np.testing.assert_allclose(part[100:-100], tone(0.5)[100:-100], atol=tolerance)


def test_long_audio_has_no_seams(tmp_path):
    samples = noise(13, 44100)[:, 0].astype(np.float32)
    soundfile.write(tmp_path / "a.wav", samples, 44100)
    np.testing.assert_allclose(
        load(tmp_path / "a.wav"), soxr.resample(samples, 44100, RATE), atol=1e-6
    )


def test_stereo_is_mixed_unless_a_channel_is_picked(tmp_path):
    write_pair(tmp_path, "mono")
    write_pair(tmp_path, "stereo")
    write_audio(tmp_path / "stereo.wav", channels=2)
    both = noise(channels=2)
    for channel, expected in (("mix", both.mean(axis=1)), (1, both[:, 1])):
        mono, stereo = scan(tmp_path, channel=channel).utterances
        np.testing.assert_array_equal(load_clip(stereo.clip, RATE).samples, expected)
        np.testing.assert_array_equal(load_clip(mono.clip, RATE).samples, noise()[:, 0])
    assert reasons(scan(tmp_path, channel=2)) == [("stereo", "missing_channel")]


@pytest.mark.parametrize("claimed_bytes", [0, 1000, 10**6, 2**32 - 1])
def test_a_wav_header_with_a_wrong_length(tmp_path, claimed_bytes):
    content = write_audio(path := tmp_path / "a.wav").read_bytes()
    write(path, content[:40] + claimed_bytes.to_bytes(4, "little") + content[44:])
    assert probe_audio(str(path)).samples == RATE
    np.testing.assert_array_equal(load(path), noise()[:, 0])


def test_metadata_after_the_samples_is_not_audio(tmp_path):
    content = write_audio(path := tmp_path / "a.wav").read_bytes()
    assert len(load(write(path, content + b"LIST\x0c\0\0\0INFOISFT\0\0\0\0"))) == RATE


@pytest.mark.parametrize("claimed_samples", [0, 5 * RATE])
def test_a_flac_header_with_a_wrong_length(tmp_path, claimed_samples):
    content = write_audio(path := tmp_path / "a.flac").read_bytes()
    write(path, content[:22] + claimed_samples.to_bytes(4) + content[26:])
    assert probe_audio(str(path)).samples == RATE
    np.testing.assert_array_equal(load(path), noise()[:, 0])


@pytest.mark.parametrize("rate", [16000, 44100])
def test_an_mp3_that_states_no_length_is_read_to_its_end(tmp_path, rate, capfd):
    loud_then_quiet = np.concatenate([noise(1, rate)[:, 0], np.zeros(4 * rate)])
    soundfile.write(path := tmp_path / "a.mp3", loud_then_quiet, rate)
    content = path.read_bytes()
    write(path, content[content.index(content[:2], content.index(b"LAME") + 36) :])
    assert soundfile.info(path).duration < 3
    assert len(load(path)) / RATE == pytest.approx(5, abs=0.15)
    assert capfd.readouterr().err == ""


def test_damage_is_an_audio_error(tmp_path):
    truncated = write(tmp_path / "a.flac", write_audio(tmp_path / "a.flac", 3).read_bytes()[:20000])
    with pytest.raises(RecordError, match=r"a\.flac cannot be decoded"):
        probe_audio(str(truncated))
    for sample in (np.nan, -np.inf, 1e30):
        soundfile.write(path := tmp_path / f"{sample}.wav", [0, sample], RATE, "FLOAT")
        with pytest.raises(RecordError, match="not numbers"):
            load(path)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")
def test_other_formats_go_through_ffmpeg(tmp_path):
    source, path = write_audio(tmp_path / "a.wav"), tmp_path / "it's: $a.m4a"
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-c:a", "alac", path], check=True)
    np.testing.assert_array_equal(load(path), noise()[:, 0])


def test_a_full_temporary_disk_or_a_killed_converter_is_not_the_recordings_fault(
    tmp_path, monkeypatch
):
    write(tmp_path / "corpus/a.m4a", b"\0\0\0\x20ftypM4A ")
    write(tmp_path / "corpus/a.txt", "some words")
    monkeypatch.setenv("PATH", str(tmp_path))
    write(tmp_path / "ffmpeg", "#!/bin/sh\nkill -9 $$\n").chmod(0o755)
    with pytest.raises(UserError, match="was killed"):
        scan(tmp_path / "corpus")

    write(tmp_path / "ffmpeg", "#!/bin/sh\necho audio\n")
    with Path("/dev/full").open("wb", 0) as full, pytest.raises(OSError, match="No space left"):
        monkeypatch.setattr("tempfile.NamedTemporaryFile", lambda **_: full)
        scan(tmp_path / "corpus")


def test_without_ffmpeg_the_rejection_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RecordError, match="needs ffmpeg") as caught:
        load(write(tmp_path / "a.m4a", b"\0\0\0\x20ftypM4A "))
    assert caught.value.reason == "unsupported_audio"


@pytest.mark.parametrize("suffix", ["wav", "sph", "mp3", "opus"])
def test_real_stereo_files(shared, suffix):
    samples = load(shared / "data" / "lhotse-fixtures" / f"stereo.{suffix}")
    assert len(samples) / RATE == pytest.approx(1, abs=0.01)
