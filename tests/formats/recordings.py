"""Awkward recordings of one sound, made with PyAV, with the times at which it can be heard."""

from fractions import Fraction

import av
import numpy as np
import soundfile
from scipy.signal import correlate

from tests.corpora.writing import RATE, write


def chirp(rate=RATE):
    time = np.arange(rate) / rate
    return (0.4 * np.hanning(rate) * np.sin(2 * np.pi * (200 + 1200 * time) * time)).astype("f4")


def chirps_in(samples):
    """When each chirp starts, in seconds."""
    match = correlate(samples, chirp()) / np.square(chirp()).sum()
    starts = []
    while match.max() > 0.5:
        starts.append(peak := int(match.argmax()))
        match[max(peak - RATE // 4, 0) : peak + RATE // 4] = 0
    return sorted((start - RATE + 1) / RATE for start in starts)


def encode(path, codec, starts_s=(0,), rate=RATE, video=False, format=None, **options):
    """A chirp at each start, with no packets between them."""
    with av.open(f"file:{path}", "w", format, options=options) as container:
        sound = container.add_stream(codec, rate, layout="mono")
        if video:
            picture = container.add_stream("mpeg4", 1, width=16, height=16)
            for frame in [*(av.VideoFrame(16, 16, "yuv420p") for _ in range(6)), None]:
                container.mux(picture.encode(frame))
        for start_s in starts_s:
            samples = np.pad(chirp(rate), (0, -rate % 1024 if video else 0))
            for at in range(0, len(samples), 1024):
                frame = av.AudioFrame.from_ndarray(samples[None, at : at + 1024], "fltp", "mono")
                frame.rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = round(start_s * rate) + at
                container.mux(sound.encode(frame))
        container.mux(sound.encode(None))
    return path


def joined(path, *parts):
    return write(path, b"".join(part.read_bytes() for part in parts))


def saved(path, samples=None, **options):
    soundfile.write(path, chirp() if samples is None else samples, RATE, **options)
    return path


def patched(path, at, new):
    content = path.read_bytes()
    return write(path, content[:at] + new + content[at + len(new) :])


def awkward(folder):
    """By name: a file, and when a player plays each chirp."""
    folder.mkdir(exist_ok=True)
    mp3 = saved(folder / "part.mp3")
    opus = [encode(folder / f"part{n}.opus", "libopus", rate=48000) for n in range(2)]
    delay = 1105  # Samples, of LAME's encoder and of the decoder.
    # The second part's header frame plays as silence, and its 30 frames of 576 follow it.
    second_s = (31 * 576) / RATE
    return {
        "late": (encode(folder / "late.mp4", "aac", [2], video=True), [2]),
        "gap": (encode(folder / "gap.mkv", "aac", [0, 3], video=True), [0, 3]),
        "misnamed": (encode(folder / "it's: $m4a.wav", "aac", format="ipod"), [0]),
        "bare": (encode(folder / "bare.mp3", "mp3", rate=8000, write_xing="0"), [delay / 8000]),
        "mp3s": (joined(folder / "two.mp3", mp3, mp3), [0, second_s]),
        "oggs": (joined(folder / "two.opus", *opus), [0, 1]),
        "short_flac": (patched(saved(folder / "short.flac"), 22, (900).to_bytes(4)), [0]),
        "unfinished": (patched(saved(folder / "unfinished.wav"), 40, bytes(4)), [0]),
        "cut_off": (patched(saved(folder / "cut.wav"), 40, (10**6).to_bytes(4, "little")), [0]),
        "sphere": (saved(folder / "call.sph", format="NIST"), [0]),
        "inverted": (saved(folder / "inverted.flac", np.outer(chirp(), [-0.8, 1])), [0]),
    }
