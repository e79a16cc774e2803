"""Trains the network that tells noise from speech: python -m starter.noise [STEPS]

It learns from speech with noise mixed in. The benchmark's speakers, and the noises that
`is_held_out` names, are kept from it.
"""

import sys
from collections import deque
from pathlib import Path

import numpy as np
import soxr
import torch
from safetensors.numpy import save_file
from scipy.signal import lfilter
from torch import Tensor
from torch.nn import functional

from benchmarks.measures_data import RATE, is_held_out, read
from benchmarks.support import DATA
from corpusmill.formats.audio.fbank import fbank
from corpusmill.speech.segments.measures.noise import BANDS, DILATIONS, FILE, band_powers, inputs_of

_SPEECH = ("voices", "librispeech-hour")
_WIDTH, _INPUTS = 80, BANDS + 2
_SAMPLES = 4 * RATE
_BATCH, _FRESH, _KEPT = 12, 2, 2000  # Mixing costs more than learning, so each mix is used again.


class Mixer:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        files = sorted(file for name in _SPEECH for file in (DATA / name).rglob("*.opus"))
        self.speech = [self._at_some_speed(file, 0.12) for file in files]
        self.noises = [
            [self._at_some_speed(file, spread) for file in files for spread in (0, 0.2, 0.4, 0.6)]
            for kind in [*sorted((DATA / "sounds/noise").iterdir()), DATA / "sounds/music"]
            for files in [[f for f in sorted(kind.glob("*.opus")) if not is_held_out(f)]]
        ]

    def example(self) -> tuple[np.ndarray, ...]:
        """The network's inputs, and the power of each band with the share of it that is noise."""
        speech = self._coloured(self._stretch(self.speech), 0.3)
        noise = self._noise()
        if self.random.random() < 0.25:
            noise += self._noise() * 10 ** self.random.uniform(-1.5, 0)
        noise *= 10 ** (-self.random.uniform(-6, 38 if self.random.random() < 0.9 else 70) / 20)
        if self.random.random() < 0.08:
            speech, noise = (
                soxr.resample(soxr.resample(x, RATE, 8000), 8000, RATE) for x in (speech, noise)
            )
        (bands, power), (own, _), (added, _) = map(_analysed, (speech + noise, speech, noise))
        quietest = own[own.sum(axis=1).argsort()[: len(own) // 20]].mean(axis=0)
        room = np.minimum(own, quietest)  # The recording's own noise counts too.
        share = (added + room + 1e-20) / (added + own + 1e-20)
        return *inputs_of(bands, power), bands / power.mean(), share

    def _noise(self) -> np.ndarray:
        if self.random.random() < 0.12:
            hiss = self.random.standard_normal(_SAMPLES)
            pole = self.random.choice([0, 0.5, 0.9, 0.99])
            return self._coloured(lfilter([1], [1, -pole], hiss), 0.4)
        noise = self._stretch(self.noises[self.random.integers(len(self.noises))])
        return self._coloured(noise[:: 1 if self.random.random() < 0.8 else -1], 0.45)

    def _stretch(self, sounds: list[np.ndarray]) -> np.ndarray:
        while True:
            sound = sounds[self.random.integers(len(sounds))]
            start = self.random.integers(len(sound))
            stretch = sound.take(np.arange(start, start + _SAMPLES), mode="wrap")
            if stretch.std() > 1e-3:
                return stretch

    def _coloured(self, sound: np.ndarray, strength: float) -> np.ndarray:
        """Through a random filter, and with a power of 1."""
        zeros, poles = ([1, *self.random.uniform(-strength, strength, 2)] for _ in range(2))
        sound = lfilter(zeros, poles, sound - sound.mean())
        return sound / sound.std()

    def _at_some_speed(self, file: Path, spread: float) -> np.ndarray:
        rate = RATE * np.exp(self.random.uniform(-spread, spread))
        return soxr.resample(read(file), RATE, round(rate, -2)).astype(np.float32)


def _analysed(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The power of each band of each step, and of each frame."""
    samples = samples.astype(np.float32)
    frames = samples.reshape(-1, RATE // 100)
    power = np.square(frames).mean(axis=1)
    return band_powers(fbank(samples, RATE, BANDS - 1), frames.mean(axis=1), power), power


def _odds(weights: dict[str, Tensor], rows: Tensor, summary: Tensor) -> Tensor:
    """The logits of `noise_shares`, for a batch."""
    hidden = rows @ weights["rows"] + (summary @ weights["summary"] + weights["bias"])[:, None]
    for number, dilation in enumerate(DILATIONS):
        padded = functional.pad(hidden.relu(), (0, 0, dilation, dilation))
        taps = torch.cat([padded[:, n * dilation :][:, : rows.shape[1]] for n in range(3)], dim=2)
        hidden = hidden + taps @ weights[f"layer{number}"].flatten(0, 1) + weights[f"bias{number}"]
    above = hidden.relu() @ weights["levels"] + (summary @ weights["floors"])[:, None]
    return 4 * (above - rows[..., :BANDS])


def _loss(odds: Tensor, bands: Tensor, share: Tensor) -> Tensor:
    """The error in the clip's ratio, in each step's noise where it matters, and in each band."""
    found, true, power = (odds.sigmoid() * bands).sum(2), (share * bands).sum(2), bands.sum(2)

    def ratio(noise: Tensor) -> Tensor:
        return ((power - noise).sum(1) + 1e-3).log() - (noise.sum(1) + 1e-3).log()

    negligible = 0.2 * true.mean(1, keepdim=True) + 1e-6
    steps = ((found + negligible).log() - (true + negligible).log()).abs().mean()
    whole = functional.smooth_l1_loss(ratio(found), ratio(true), beta=0.3)
    return whole + steps + 2 * functional.binary_cross_entropy_with_logits(odds, share)


def _untrained() -> dict[str, Tensor]:
    """It starts by taking each band's quiet level for the noise."""
    shapes = {"rows": (_INPUTS, _WIDTH), "summary": (3 * _INPUTS, _WIDTH)}
    shapes |= {f"layer{n}": (3, _WIDTH, _WIDTH) for n in range(len(DILATIONS))}
    weights = {name: 0.04 * torch.randn(shape) for name, shape in shapes.items()}
    weights |= {f"bias{n}": torch.zeros(_WIDTH) for n in ("", *range(len(DILATIONS)))}
    return weights | {"levels": torch.zeros(_WIDTH, BANDS), "floors": torch.eye(3 * _INPUTS, BANDS)}


def train(steps: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    weights = {name: weight.requires_grad_() for name, weight in _untrained().items()}
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1.5e-3, steps, pct_start=0.03)
    mixer, kept, losses = Mixer(0), deque(maxlen=_KEPT), []
    kept.extend(mixer.example() for _ in range(_KEPT // 4))
    for step in range(1, steps + 1):
        kept.extend(mixer.example() for _ in range(_FRESH))
        batch = [kept[n] for n in mixer.random.integers(len(kept), size=_BATCH)]
        rows, summary, bands, share = (torch.tensor(np.stack(x)) for x in zip(*batch, strict=True))
        loss = _loss(_odds(weights, rows, summary), bands, share)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-500:]):.3f}", flush=True)
            save_file({name: w.detach().half().numpy() for name, w in weights.items()}, FILE)


if __name__ == "__main__":
    train(int(sys.argv[1]) if sys.argv[1:] else 18_000)
