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
"""Of its residual convolutions, each of which reads three steps."""
_FLOOR = 1e-7  # Of the mean energy.


def in_steps(frames: Floats) -> Floats:
    """The mean of each two frames. An odd last one is left out."""
    return (frames[: len(frames) - 1 : 2] + frames[1::2]) / 2


def inputs_of(fbank: Floats, power: Floats) -> tuple[Floats, Floats]:
    """A row for each step, free of the gain, and one that sums up the clip."""
    energies, power = in_steps(np.exp(fbank - fbank.max())), in_steps(power)[:, None]
    rows = np.hstack([part / (part.mean() + 1e-30) for part in (energies, power)])
    rows = (np.log(rows + np.float32(_FLOOR)) + 5) / 4
    ranked = np.sort(rows, axis=0)
    return rows, ranked[[len(rows) // 10, len(rows) // 2, 9 * len(rows) // 10]].ravel()


def noise_odds(fbank: Floats, power: Floats) -> Floats:
    """For each step, the logarithm of its noise's power over its speech's."""
    weights, (rows, summary) = _weights(), inputs_of(fbank, power)
    hidden = rows @ weights["rows"] + (summary @ weights["summary"] + weights["bias"])
    for number, dilation in enumerate(DILATIONS):
        before, own, after = np.maximum(hidden, 0) @ weights[f"layer{number}"]
        hidden += own + weights[f"bias{number}"]
        hidden[dilation:] += before[:-dilation]
        hidden[:-dilation] += after[dilation:]
    return np.maximum(hidden, 0) @ weights["odds"] + weights["odds_bias"]


@cache
def _weights() -> dict[str, Floats]:
    return {name: array.astype(np.float32) for name, array in load_file(FILE).items()}
