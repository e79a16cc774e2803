from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import correlate

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.audio.decoding import load_clip, probe_audio
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.speech.features.extract import extract_features
from tests.corpora.writing import RATE, noise, reasons, scan, write, write_audio, write_pair
from tests.formats.recordings import awkward, chirp, chirps_in, encode, joined, patched, saved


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


@pytest.mark.parametrize("claimed_samples", [0, 1, 4096, 2 * 4096, 5 * RATE])
def test_a_flac_header_with_a_wrong_length(tmp_path, claimed_samples):
    content = write_audio(path := tmp_path / "a.flac").read_bytes()
    write(path, content[:22] + claimed_samples.to_bytes(4) + content[26:])
    assert probe_audio(str(path)).samples == RATE
    np.testing.assert_array_equal(load(path), noise()[:, 0])


def test_bytes_that_look_like_a_flacs_stated_last_frame_do_not_cut_it_short(tmp_path):
    content = write_audio(path := tmp_path / "a.flac", 10).read_bytes()
    first_frame = content[content.index(b"\xff\xf8") :][:6]
    stray = first_frame[:5] + bytes([first_frame[5] ^ 1])
    write(path, content[:22] + (4096).to_bytes(4) + content[26:] + b"TAG" + stray.ljust(125))
    assert probe_audio(str(path)).samples == 10 * RATE


@pytest.mark.parametrize("seconds", [0.1, 4096 / RATE, 40])
def test_a_sound_flac_is_not_decoded_by_ffmpeg(tmp_path, monkeypatch, seconds):
    monkeypatch.delattr("corpusmill.formats.audio.playback.play_into")
    path = write_audio(tmp_path / "a.flac", seconds)
    assert probe_audio(str(path)).samples == round(seconds * RATE)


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


def test_other_formats_need_no_program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = encode(tmp_path / "it's: $a.m4a", "alac")
    np.testing.assert_allclose(load(path), chirp(), atol=1e-4)


def test_times_are_those_that_a_player_shows(tmp_path):
    for name, (path, starts_s) in awkward(tmp_path).items():
        assert chirps_in(load(path)) == pytest.approx(starts_s, abs=0.002), name
    late = load(tmp_path / "gap.mkv", offset_s=2.5, duration_s=1.5)
    assert chirps_in(late) == pytest.approx([0.5], abs=0.002)


def test_joined_flacs_are_rejected_but_a_tag_at_the_end_is_not(tmp_path):
    part = saved(tmp_path / "part.flac")
    with pytest.raises(RecordError, match="several FLAC files"):
        load(joined(tmp_path / "a.flac", part, part))
    tagged = write(tmp_path / "tagged.flac", part.read_bytes() + b"TAG".ljust(128))
    np.testing.assert_array_equal(load(tagged), load(part))


def test_joined_files_may_differ_in_rate(tmp_path):
    parts = [encode(tmp_path / f"{rate}.mp3", "mp3", rate=rate) for rate in (16000, 44100)]
    assert chirps_in(load(joined(tmp_path / "a.mp3", *parts))) == pytest.approx([0, 1.05], abs=0.05)


@pytest.mark.parametrize("suffix", ["mp3", "opus", "ogg", "flac"])
def test_a_sound_compressed_file_has_libsndfiles_samples(tmp_path, suffix):
    options = {"format": "OGG", "subtype": "OPUS"} if suffix == "opus" else {}
    path = saved(tmp_path / f"a.{suffix}", **options)
    assert probe_audio(str(path)).kind == "libsndfile"
    np.testing.assert_allclose(load(path), soundfile.read(path, dtype="float32")[0], atol=1e-7)


@pytest.mark.parametrize(
    ("name", "spoken", "start_s"),
    [
        ("dr2-faem0/video-late-audio.mp4", "dr2-faem0/dr2-faem0_sx222", 2.0),
        ("dr2-faem0/video-gap.mkv", "dr2-faem0/dr2-faem0_sx222", 0.0),
        ("dr2-faem0/video-gap.mkv", "dr2-faem0/dr2-faem0_sx132", 4.7),
        ("dr2-marc0/joined-mp3.mp3", "dr2-marc0/dr2-marc0_sx378", 2.952),  # As in FFmpeg's output.
    ],
)
def test_real_videos_and_joined_files(shared, name, spoken, start_s):
    sentence = load(shared / f"data/timit-sample/corpus/{spoken}.flac")
    match = correlate(load(shared / "data/hard-cases/corpus" / name), sentence)
    assert (match.argmax() - len(sentence) + 1) / RATE == pytest.approx(start_s, abs=0.002)


def test_channels_that_cancel_give_the_loudest_and_a_warning(tmp_path, caplog):
    gains = {"inverted": [-0.8, 1], "left": [1, 0], "same": [1, 1]}
    paths = {n: saved(tmp_path / f"{n}.wav", np.outer(chirp(), g)) for n, g in gains.items()}
    clips = [Clip(name, str(path), "", 1) for name, path in paths.items()]
    extract_features(clips, FeatureSettings(), tmp_path / "out")
    assert [e.channel for e in FeatureShard(tmp_path / "out").entries.values()] == [1, None, None]
    assert "cancel when mixed, so the loudest alone is used: inverted." in caplog.text
    np.testing.assert_allclose(load(paths["inverted"]), chirp(), atol=1e-4)


def test_silence_is_rejected_and_the_detail_names_no_folder(tmp_path):
    dither = np.random.default_rng(0).integers(-1, 2, RATE).astype("i2")
    half = saved(tmp_path / "half.wav", np.outer(np.pad(chirp(), (RATE, 0)), [1, 0]))
    for path, segment in [
        (saved(tmp_path / "zeros.flac", np.zeros(RATE)), {}),
        (saved(tmp_path / "offset.wav", np.full(RATE, 0.1)), {}),
        (saved(tmp_path / "dither.wav", dither), {}),
        (half, {"duration_s": 0.9}),
        (half, {"channel": 1}),
    ]:
        with pytest.raises(RecordError, match=f"^{path.name} has only digital silence") as caught:
            load(path, **segment)
        assert caught.value.reason == "silent_audio"
    assert load(saved(tmp_path / "quiet.wav", chirp() / 2000)).any()


def test_a_full_temporary_disk_is_not_the_recordings_fault(tmp_path, monkeypatch):
    encode(tmp_path / "a.m4a", "aac")
    write(tmp_path / "a.txt", "some words")
    with Path("/dev/full").open("wb", 0) as full, pytest.raises(OSError, match="No space left"):
        monkeypatch.setattr("tempfile.NamedTemporaryFile", lambda **_: full)
        scan(tmp_path)


def test_damage_inside_a_container_is_not_played_as_silence(tmp_path):
    path = patched(encode(tmp_path / "a.m4a", "aac"), 500, b"\xff" * 3000)
    with pytest.raises(RecordError, match=r"^a\.m4a cannot be decoded"):
        load(path)


@pytest.mark.parametrize("suffix", ["wav", "sph", "mp3", "opus"])
def test_real_stereo_files(shared, suffix):
    samples = load(shared / "data" / "lhotse-fixtures" / f"stereo.{suffix}")
    assert len(samples) / RATE == pytest.approx(1, abs=0.01)
