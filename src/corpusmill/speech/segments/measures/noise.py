"""Telling how much of each frame is noise, with a small network that ships with the package.

Pauses show only steady noise: they miss a dog that barks over a word, and mistake a breath for
noise. `python -m starter.noise` in a checkout trains the network.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Floats = NDArray[np.float32]

FILE = Path(__file__).with_name("noise.safetensors")
DILATIONS = (1, 2, 4, 8, 16, 1)
"""Of its residual convolutions, each of which reads three steps of 20 ms."""
BANDS = 41
"""The mel bands, and then one for the rumble below them."""
_FLOOR = np.float32(1e-7)  # Of the mean energy.
# Filterbanks are pre-emphasised, and these weights turn their energies back into power.
_CENTRES_HZ = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(8000 / 700), BANDS + 1)[1:-1])
_WEIGHTS = (1 / (1.9409 - 1.94 * np.cos(np.pi * _CENTRES_HZ / 8000))).astype(np.float32)


def in_steps(frames: Floats) -> Floats:
    """The mean of each two frames. An odd last one is left out."""
    return (frames[: len(frames) - 1 : 2] + frames[1::2]) / 2


def band_powers(fbank: Floats, means: Floats, power: Floats) -> Floats:
    """For each step, from its frames' filterbanks, mean sample and mean square."""
    rumble, bands = in_steps(means) ** 2, in_steps(np.exp(fbank - fbank.max())) * _WEIGHTS
    bands *= (in_steps(power) - rumble).clip(0).sum() / bands.sum()
    return np.c_[bands, rumble]


def inputs_of(bands: Floats, power: Floats) -> tuple[Floats, Floats]:
    """A row for each step, which the gain does not change, and one that sums up the clip."""
    rows = np.c_[bands, power[: 2 * len(bands)].reshape(-1, 2)] / (power.mean() + 1e-30)
    rows = np.log(rows + _FLOOR) / 4 + 2
    ranked = np.sort(rows, axis=0)
    return rows, ranked[[len(rows) // 10, len(rows) // 2, 9 * len(rows) // 10]].ravel()


def noise_shares(bands: Floats, power: Floats) -> Floats:
    """Of each band of each step. The network gives the noise's level, which changes slowly."""
    weights, (rows, summary) = _weights(), inputs_of(bands, power)
    hidden = rows @ weights["rows"] + (summary @ weights["summary"] + weights["bias"])
    for number, dilation in enumerate(DILATIONS):
        before, own, after = np.maximum(hidden, 0) @ weights[f"layer{number}"]
        hidden += own + weights[f"bias{number}"]
        hidden[dilation:] += before[:-dilation]
        hidden[:-dilation] += after[dilation:]
    above = np.maximum(hidden, 0) @ weights["levels"] + summary @ weights["floors"]
    return 1 / (1 + np.exp((4 * (rows[:, :BANDS] - above)).clip(max=30)))


@cache
def _weights() -> dict[str, Floats]:
    return {name: array.astype(np.float32) for name, array in load_file(FILE).items()}
