"""Sounds that are no speech: recorded ones, and synthetic music, knocks, breaths and noise."""

from pathlib import Path

import numpy as np
import scipy.signal
import soxr
from numpy.random import Generator

from benchmarks.measures_data import is_held_out, read
from corpusmill.formats.audio.fbank import fbank
from corpusmill.speech.align.hmm.arrays import Floats, Reals
from corpusmill.speech.align.hmm.features.starter import FEATURES

RATE = FEATURES.sample_rate
_CYCLE = 2048
_SPEEDS = (0.6, 0.75, 0.88, 1, 1.15, 1.35, 1.6)


def power(samples: Reals) -> Floats:
    """By frame and band, with the loudest frame at 1."""
    scaled = (samples / np.abs(samples).max()).astype(np.float32)
    bands = np.exp(fbank(scaled, RATE, FEATURES.num_mel_bins))
    return bands / bands.mean(axis=1).max()


def recorded(folder: Path) -> list[Floats]:
    """The `power` of each recording that the benchmarks do not test on, at several speeds."""
    sounds = [read(file) for file in sorted(folder.glob("*.opus")) if not is_held_out(file)]
    return [power(soxr.resample(one, RATE * speed, RATE)) for one in sounds for speed in _SPEEDS]


def harmonics(pitch_hz: float) -> Floats:
    """By band, how a voice at this pitch differs from its smooth spectrum."""
    phases = 2 * np.pi * pitch_hz * np.arange(RATE // 10) / RATE
    comb = np.cos(np.outer(np.arange(1, RATE / 2 / pitch_hz), phases)).sum(axis=0)
    flat = np.arange(RATE // 10) % 160 == 80
    ratio = power(comb)[2:-2].mean(axis=0) / power(flat * 1.0)[2:-2].mean(axis=0)
    return ratio / ratio.mean() + 0.003


def steady(random: Generator, seconds: float) -> Reals:
    """Noise of a random colour, sometimes with a hum."""
    count = int(seconds * RATE)
    noise = _coloured(random, count)
    if random.random() < 0.3:
        noise += random.uniform(0.3, 3) * _tone(random, random.choice([50, 60, 100, 120]), count)
    return noise


def room(random: Generator) -> Reals:
    """An impulse response, from a voice near the microphone to one across a bare hall."""
    decay_s = random.uniform(0.2, 1.3)  # To fall by 60 dB. High frequencies take less.
    times = np.arange(int(decay_s * RATE)) / RATE
    noise = random.normal(size=len(times))
    low = scipy.signal.lfilter(*scipy.signal.butter(1, random.uniform(800, 4000), fs=RATE), noise)
    fall = 10 ** (-3 * times / decay_s)
    echoes = low * fall + (noise - low) * fall ** random.uniform(1, 2.5)
    echoes[: int(random.uniform(0.002, 0.015) * RATE)] = 0
    echoes[random.integers(40, RATE // 30, 8)] += random.normal(0, 6, 8)  # From the nearest walls.
    echoes *= 10 ** (random.uniform(-10, 12) / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    return echoes / np.linalg.norm(echoes)


def music(random: Generator, seconds: float) -> Reals:
    """One to three instruments that play notes or chords, sometimes over drums."""
    mix, beat_s = np.zeros(int(seconds * RATE)), random.uniform(0.12, 0.6)
    for _ in range(random.integers(1, 4)):
        timbre, root_hz = random.integers(2**32), 55 * 2 ** random.uniform(0.3, 4)
        chord, decay = random.integers(1, 4), random.choice([0, 1, 3, 8])
        attack_s, gain = random.choice([0.003, 0.02, 0.1]), random.uniform(0.3, 1)
        start, brightness = 0, random.choice([0, 1, 3])
        while start < len(mix) - RATE // 100:
            part = mix[start : start + int(beat_s * random.choice([1, 1, 1, 2, 4, 10]) * RATE)]
            times = np.arange(len(part)) / RATE
            envelope = np.minimum(1, np.minimum(times / attack_s, times[::-1] / 0.02))
            for step in random.integers(0, 15, chord):
                tone = _tone(np.random.default_rng(timbre), root_hz * 2 ** (step / 12), len(part))
                # A struck or plucked note is brightest at first.
                tone += (
                    brightness * np.exp(-6 * times) * np.gradient(tone) / np.gradient(tone).std()
                )
                part += gain * tone * envelope * np.exp(-decay * times)
            start += len(part)
    if random.random() < 0.5:
        drums = [knock(random) * random.uniform(1, 6) for _ in range(2)]
        for number, start in enumerate(range(0, len(mix), int(beat_s * RATE))):
            part = mix[start : start + len(drums[number % 2])]
            part += drums[number % 2][: len(part)]
    return mix


def knock(random: Generator) -> Reals:
    """A click, a thump or a clang."""
    decay_s = 10 ** random.uniform(-2.5, -0.9)
    times = np.arange(int((6 * decay_s + 0.03) * RATE)) / RATE
    body = _coloured(random, len(times)) * random.uniform(0.05, 1)
    for _ in range(random.integers(0, 4)):
        body += np.sin(2 * np.pi * 10 ** random.uniform(1.8, 3.6) * times)
    sound = np.pad(body * np.exp(-times / decay_s), (RATE // 100, 0))
    return sound / np.abs(sound).max()


def swell(random: Generator) -> Reals:
    """A breath, or something that is dragged or crumpled."""
    count = int(random.uniform(0.25, 1.2) * RATE)
    roughness = np.interp(np.arange(count), np.linspace(0, count, 40), random.normal(size=40))
    envelope = np.hanning(count) ** random.uniform(0.3, 1)
    return _coloured(random, count) * envelope * np.exp(random.choice([0, 0.3, 1]) * roughness)


def beep(random: Generator) -> Reals:
    """A signal, a whistle or a bird."""
    times = np.arange(int(random.uniform(0.1, 1.2) * RATE)) / RATE
    sweep = random.choice([0, 0.1, 0.3]) * np.sin(2 * np.pi * random.uniform(0.5, 12) * times)
    phase = 2 * np.pi * np.cumsum(10 ** random.uniform(2.6, 3.6) * (1 + sweep)) / RATE
    return np.sin(phase) + random.uniform(0, 0.5) * np.sin(random.uniform(1.2, 2) * phase)


def _tone(random: Generator, pitch_hz: float, count: int) -> Reals:
    slope, most, vibrato = random.uniform(0, 2.5), int(30 ** random.random()), random.random() < 0.3
    numbers = np.arange(1, max(1, min(most, int(RATE / 2 / pitch_hz))) + 1)
    amplitudes = random.uniform(0.1, 1, len(numbers)) ** random.integers(1, 4) / numbers**slope
    cycle = np.fft.irfft(np.append(0, amplitudes), _CYCLE)
    times = np.arange(count) / RATE
    phase = pitch_hz * (times + vibrato * 3e-4 * np.sin(35 * times))
    return cycle[(phase * _CYCLE).astype(int) % _CYCLE] / cycle.std()


def _coloured(random: Generator, count: int) -> Reals:
    noise = scipy.signal.lfilter([1], [1, -random.uniform(-0.3, 0.99)], random.normal(size=count))
    for _ in range(random.integers(0, 4)):
        peak = scipy.signal.iirpeak(10 ** random.uniform(2, 3.7), random.uniform(2, 8), RATE)
        noise += random.uniform(1, 8) * scipy.signal.lfilter(*peak, noise)
    return noise / noise.std()
