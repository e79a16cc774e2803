"""The starter: a small network that tells speech sounds, silence and noise apart in any language.

It ships with the package, and `python -m starter` in a checkout trains it. A trained aligner keeps
a copy, because its blends are estimated for that network's outputs.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from scipy.ndimage import uniform_filter1d

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.speech.align.hmm.acoustics.kernels import below_best
from corpusmill.speech.align.hmm.arrays import Floats, padded, sliding
from corpusmill.speech.align.hmm.features.convolution import TdnnLayer

FILE = "starter.safetensors"
FEATURES = FeatureSettings(sample_rate=16000, num_mel_bins=40)
"""The filterbanks that it was trained on. Others are interpolated to these."""
DILATIONS = (1, 2, 4, 6, 9)
"""The dilation of each convolution. Each reads three frames."""
SLOW_DILATIONS, SLOW_STEP, SLOW_AFTER = (1, 2, 4, 8), 4, 2
"""A slow branch hears 0.6 s each way, and so learns the background. It joins after two layers."""

_RANGE_DB = 55  # Energies are floored this far below the level around them.
_LEVEL_REACH = 300
_BLOCK_FRAMES = 2000
_MARGIN_FRAMES = 88  # Beyond the reach of both branches. Like a block, it is whole slow steps.
_LOW_HZ = 20


@dataclass(frozen=True)
class Starter:
    arrays: dict[str, Floats]

    @classmethod
    def load(cls, folder: Path = Path(__file__).parent) -> "Starter":
        return cls({name: a.astype(np.float32) for name, a in load_file(folder / FILE).items()})

    def save(self, folder: Path) -> None:
        halved = {name: np.ascontiguousarray(a, np.float16) for name, a in self.arrays.items()}
        (folder / FILE).write_bytes(save(halved))

    def embed(self, fbank: Floats, settings: FeatureSettings) -> Floats:
        """A row for each frame of unnormalised filterbanks."""
        inputs, parts = levelled(converted(fbank, settings)), []
        for start in range(0, len(inputs), _BLOCK_FRAMES):
            first = max(0, start - _MARGIN_FRAMES)
            block = self._embed(inputs[first : start + _BLOCK_FRAMES + _MARGIN_FRAMES])
            parts.append(block[start - first :][:_BLOCK_FRAMES])
        return np.vstack(parts)

    def posteriors(self, embeddings: Floats) -> Floats:
        """The probability of each of `phonetics.CLASSES`, at each frame."""
        odds, _ = below_best(self._affine("classes", embeddings))
        odds /= odds @ np.ones((odds.shape[1], 1), np.float32)  # Faster than `sum`, for short rows.
        return odds

    @property
    def priors(self) -> Floats:
        """The share of each class in its training."""
        return np.exp(self.arrays["log_priors"])

    @cached_property
    def _layers(self) -> dict[str, list[TdnnLayer]]:
        return {
            name: [
                TdnnLayer.of(self.arrays[f"{name}{n}.weight"], self.arrays[f"{name}{n}.bias"], step)
                for n, step in enumerate(dilations)
            ]
            for name, dilations in (("layer", DILATIONS), ("slow", SLOW_DILATIONS))
            if f"{name}0.bias" in self.arrays
        }

    def _embed(self, inputs: Floats) -> Floats:
        layers = self._layers["layer"]
        hidden = _through(layers[:SLOW_AFTER], padded(inputs, sum(DILATIONS)))
        if slow := self._layers.get("slow"):  # The starter of an aligner in format 2 has none.
            steps = hidden[: len(hidden) // SLOW_STEP * SLOW_STEP]
            means = np.einsum("sfc->sc", steps.reshape(-1, SLOW_STEP, hidden.shape[1])) / SLOW_STEP
            context = self._affine("context", _through(slow, padded(means, sum(SLOW_DILATIONS))))
            hidden += context.take(np.arange(len(hidden)) // SLOW_STEP, axis=0, mode="clip")
        return self._affine("embedding", _through(layers[SLOW_AFTER:], hidden))

    def _affine(self, name: str, inputs: Floats) -> Floats:
        outputs = inputs @ self.arrays[f"{name}.weight"]
        outputs += self.arrays[f"{name}.bias"]
        return outputs


def _through(layers: list[TdnnLayer], hidden: Floats) -> Floats:
    for layer in layers:
        hidden = layer(hidden)
    return hidden


def levelled(fbank: Floats) -> Floats:
    """Each band less its mean over the loud frames nearby, which removes gain and microphone."""
    power = np.exp(fbank - fbank.max())
    amplitude = np.sqrt(power.mean(axis=1, keepdims=True)) + 1e-4
    total = _nearby(amplitude)
    floor = (_nearby(amplitude**2) / total) ** 2 * 10 ** (-_RANGE_DB / 10)
    logs = np.log(power + floor)
    return ((logs - _nearby(amplitude * logs) / total) / 3).astype(np.float32, copy=False)


def _nearby(values: np.ndarray) -> np.ndarray:
    return sliding(uniform_filter1d, values, _LEVEL_REACH, "constant")


def converted(fbank: Floats, settings: FeatureSettings) -> Floats:
    """Bands above the audio's highest are left empty, as they are in upsampled audio."""
    given, wanted = (_centres(s.sample_rate, s.num_mel_bins) for s in (settings, FEATURES))
    if np.array_equal(given, wanted):
        return fbank
    weights = np.array([np.interp(wanted, given, row) for row in np.eye(len(given))])
    bands = np.log(np.exp(fbank) @ weights).astype(np.float32)
    bands[:, wanted > 2 * given[-1] - given[-2]] = fbank.min() - 10
    return bands


@cache
def _centres(sample_rate: int, bins: int) -> np.ndarray:
    """The centres of the bands, on the mel scale."""
    low, high = np.log1p(np.array([_LOW_HZ, sample_rate / 2]) / 700)
    return np.linspace(low, high, bins + 2)[1:-1]
