"""Making few voices into many recordings. Everything is done to the power in each mel band."""

from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.signal
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from corpusmill.speech.align.hmm.acoustics.phonetics import CLASSES, NOISE, QUIET
from corpusmill.speech.align.hmm.arrays import Floats, Ints
from corpusmill.speech.align.hmm.features.starter import FEATURES, levelled
from starter import sounds
from starter.labels import Labelled

T = TypeVar("T")

LEAST_GAIN = 0.02

_BANDS = np.arange(FEATURES.num_mel_bins)
_SYNTHETIC_SHARE, _SUNG_SHARE, _BACKGROUND_SHARE = 0.1, 0.06, 0.5
_DRY_SHARE = 0.45
_SEMITONES = 36  # Of the pitches that are sung, from 90 Hz up.
_VOWELS = np.arange(CLASSES.index("i_0"), CLASSES.index("p_0"))
_INTERLUDE_SHARE = 0.06  # Scenes with so long a pause that its middle is levelled without speech.
_AUDIBLE = 4  # Times the power of the background.


class Scene(NamedTuple):
    inputs: Floats
    labels: Ints
    gains: Floats
    """The share of each band's power that is speech."""


class Studio:
    """Mixes speech with other sounds, in random rooms and through random microphones."""

    def __init__(
        self,
        readers: list[list[Labelled]],
        synthetic: list[Labelled],
        recorded: Path,
        random: Generator,
    ) -> None:
        """`recorded` has a folder of `music`, and in `noise` a folder for each kind."""
        self.readers, self.synthetic, self.random = readers, synthetic, random
        shares = np.array([sum(len(u.labels) for u in reader) for reader in readers]) ** 0.75
        self.shares = shares / shares.sum()
        self.rooms = [sounds.power(sounds.steady(random, 3)) for _ in range(100)]
        self.tunes = [sounds.power(sounds.music(random, 5)) for _ in range(500)]
        kinds = [sounds.knock] * 400 + [sounds.swell] * 250 + [sounds.beep] * 60
        self.events = [sounds.power(kind(random)) for kind in kinds]
        self.combs = np.array([sounds.harmonics(90 * 2 ** (n / 12)) for n in range(_SEMITONES)])
        music = sounds.recorded(recorded / "music")
        noises = map(sounds.recorded, sorted((recorded / "noise").iterdir()))
        crowds = [self._crowd() for _ in range(100)]
        self.backgrounds = [*noises, music, music, self.tunes, crowds]

    def scene(self) -> Scene:
        """A few seconds, as the network takes them."""
        random = self.random
        power, labels = self._speech()
        # The recording's own noise is noise too.
        quiet = power[labels == QUIET]
        speech = (power - (3 * np.median(quiet, axis=0) if len(quiet) > 10 else 0)).clip(0)
        both, labels = self._with_pauses(np.hstack([power, speech]), labels)
        power, speech = np.hsplit(both, 2)
        room = np.resize(self._pick(self.rooms), power.shape) * self._gain(-60, -10)
        other = self._other_sounds(labels)
        audible = other.mean(axis=1) > max(_AUDIBLE * room.mean(), 1e-3)
        if random.random() < _BACKGROUND_SHARE:
            other += (background := self._background(len(labels)))
            audible |= background.mean(axis=1) > max(_AUDIBLE * room.mean(), 0.02)
        labels = np.where((labels == QUIET) & audible, NOISE, labels)
        # In a band, two sounds add to each other or cancel, as their phases fall.
        phases = random.random(power.shape, np.float32) - 0.5
        other += 2 * phases * np.sqrt(power * (other + room))
        power, speech = self._channel(*self._reverberant((power + other).clip(0), speech), room)
        gains = (speech / (power + 1e-12)).clip(LEAST_GAIN, 1).astype(np.float32)
        if random.random() < 0.1:
            zeros = random.integers(0, 80, 2)
            power, labels = np.pad(power, (zeros, (0, 0))), np.pad(labels, zeros)
            gains = np.pad(gains, (zeros, (0, 0)), constant_values=LEAST_GAIN)
        return Scene(levelled(np.log(power + 1e-12, dtype=np.float32)), labels, gains)

    def _speech(self) -> tuple[Floats, Ints]:
        """Part of an utterance, at another pace and from another vocal tract."""
        random = self.random
        reader = self.readers[random.choice(len(self.readers), p=self.shares)]
        is_synthetic = random.random() < _SYNTHETIC_SHARE
        fbanks, labels = self._pick(self.synthetic if is_synthetic else reader)
        fbank = fbanks[0] if random.random() < _DRY_SHARE else self._pick(fbanks)
        length = random.integers(50, 600)
        first = random.integers(-length // 4, max(1, len(labels) - 3 * length // 4))
        times = np.arange(max(0, first), min(len(labels), first + length), random.uniform(0.6, 1.3))
        frames = times.astype(int)
        shifts = random.uniform(-1.6, 1.6) + random.normal(0, 0.5, 4)
        warped = _BANDS + np.interp(_BANDS, [0, 8, 16, 26, 39], [0, *shifts])
        weights = np.maximum(0, 1 - np.abs(_BANDS[:, None] - warped.clip(0, _BANDS[-1])))
        power = np.exp(random.uniform(0.85, 1.15) * (fbank[frames] - fbank.max()) @ weights)
        power, labels = power.astype(np.float32), labels[frames]
        if random.random() < _SUNG_SHARE:
            power, labels = self._sung(power[:150], labels[:150])
        return power / np.percentile(power.mean(axis=1), 90), labels

    def _sung(self, power: Floats, labels: Ints) -> tuple[Floats, Ints]:
        """With the middle of each vowel held, on a tune of random notes."""
        random, is_vowel = self.random, np.isin(labels, _VOWELS)
        holds = random.integers(2, 25, len(labels))[np.cumsum(np.diff(labels, prepend=0) != 0) - 1]
        repeats = np.where(np.isin(labels, _VOWELS[1::3]), holds, 1 + is_vowel)
        frames = np.repeat(np.arange(len(labels)), repeats)
        is_vowel, logs = is_vowel[frames], np.log(power[frames] + 1e-12)
        notes = random.integers(_SEMITONES - 10) + random.integers(9, size=len(frames))
        tune = notes[np.cumsum(random.random(len(frames)) < 0.03) % len(frames)]
        tune += np.sin(np.arange(len(frames)) * random.uniform(0.3, 0.45)) > 0  # Vibrato.
        held = np.exp(gaussian_filter1d(gaussian_filter1d(logs, 2, axis=0), 1)) * self.combs[tune]
        held *= random.gamma(12, 1 / 12, held.shape)
        return np.where(is_vowel[:, None], held, power[frames]), labels[frames]

    def _background(self, frames: int) -> Floats:
        """One sound or two under everything, from louder than the speech to 25 dB softer."""
        random, total = self.random, np.zeros((frames, len(_BANDS)), np.float32)
        for _ in range(1 + (random.random() < 0.3)):
            whole = self._pick(self._pick(self.backgrounds))
            rows = random.integers(len(whole)) + np.arange(frames) * random.choice([1, 1, -1])
            bands = (_BANDS + random.integers(-4, 5)).clip(0, _BANDS[-1])
            part = whole.take(rows, axis=0, mode="wrap")[:, bands]
            tilt_db = np.interp(_BANDS, np.linspace(0, 39, 5), random.normal(0, 5, 5))
            colour = 10 ** (tilt_db / 10)
            total += part * colour / max(part.mean(), 0.3 * whole.mean()) / colour.mean()
        return total * self._gain(-28, -1)

    def _crowd(self) -> Floats:
        """So many voices that none stands out."""
        voices = (self._speech()[0] for _ in range(self.random.integers(6, 15)))
        return sum(np.resize(voice, (600, len(_BANDS))) for voice in voices)

    def _with_pauses(self, power: Floats, labels: Ints) -> tuple[Floats, Ints]:
        random = self.random
        pauses = (random.exponential(70, 2) * (random.random(2) < 0.5)).astype(int)
        if random.random() < _INTERLUDE_SHARE:
            pauses[random.integers(2)] = random.integers(300, 700)
        return np.pad(power, (pauses, (0, 0))), np.pad(labels, pauses)

    def _other_sounds(self, labels: Ints) -> Floats:
        random, quiet = self.random, np.flatnonzero(labels == QUIET)
        other = np.zeros((len(labels), len(_BANDS)), np.float32)
        if random.random() < (0.7 if len(quiet) > 300 else 0.22):
            # Music is loud in the pauses, or soft under everything.
            gain = (
                (labels == QUIET) * self._gain(-12, 8)
                if random.random() < 0.7
                else self._gain(-22, -5)
            )
            tune = np.roll(self._pick(self.tunes), random.integers(500), axis=0)
            other += np.resize(tune, other.shape) * np.reshape(gain, (-1, 1))
        for start in random.choice(quiet, random.poisson(len(quiet) / 150)) if len(quiet) else ():
            event = self._pick(self.events)[: len(labels) - start]
            spoken = labels[start : start + len(event), None] != QUIET
            other[start : start + len(event)] += (
                event * self._gain(-25, 8) * np.where(spoken, 0.03, 1)
            )
        return other

    def _reverberant(self, *powers: Floats) -> tuple[Floats, ...]:
        if self.random.random() < 0.8:
            return powers
        decay = 10 ** (-0.06 / self.random.uniform(0.15, 0.8))
        weights = self._gain(-18, 0) * self.random.gamma(4, 1 / 4, powers[0].shape)
        echo = partial(scipy.signal.lfilter, [0, 0, 1 - decay], [1, -decay], axis=0)
        return tuple(power + weights * echo(power) for power in powers)

    def _channel(self, power: Floats, speech: Floats, room: Floats) -> tuple[Floats, Floats]:
        """A random frequency response. A third lack the upper bands, as a telephone does."""
        random = self.random
        response_db = np.interp(_BANDS, np.linspace(0, 39, 6), random.normal(0, 6, 6))
        if random.random() < 0.33:
            top = random.choice([random.uniform(27, 30.5), random.uniform(26, 38)], p=[0.7, 0.3])
            response_db -= np.clip(
                (_BANDS - top) * random.uniform(15, 50), 0, random.uniform(40, 90)
            )
            response_db -= np.maximum(0, random.uniform(-4, 5) - _BANDS) * 8
        hiss = self._gain(-75, -40) * random.gamma(6, 1 / 6, power.shape)
        response = 10 ** (response_db / 10)
        return (power + room) * response + hiss, speech * response

    def _gain(self, low_db: float, high_db: float) -> float:
        return 10 ** (self.random.uniform(low_db, high_db) / 10)

    def _pick(self, items: list[T]) -> T:
        return items[self.random.integers(len(items))]
