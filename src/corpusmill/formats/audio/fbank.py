"""Log mel filterbanks, as Kaldi computes them with `--dither=0 --snip-edges=false`."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from corpusmill.formats.features import FRAME_SHIFT_S

INT16_SCALE = 32768.0
PRESETS: dict[str, dict[str, float]] = {"kaldi": {}, "lhotse": {"scale": 1, "high_hz": -400}}
"""The options of `fbank` that give each toolkit's default filterbanks."""
_WINDOW_S = 0.025
_PREEMPHASIS = np.float32(0.97)
_LOW_HZ = 20.0
_BLOCK_FRAMES = 256  # A block's windows stay in the processor's cache.


def fbank(
    samples: NDArray[np.float32],
    sample_rate: int,
    num_mel_bins: int,
    *,
    scale: float = INT16_SCALE,
    high_hz: float = 0.0,
) -> NDArray[np.float32]:
    """One row for each 10 ms of `samples`, which run from -1 to 1.

    Kaldi reads 16-bit integers, hence the default `scale`; Lhotse and icefall use 1.
    `high_hz` of zero or less counts down from the Nyquist frequency.
    """
    shift, width = round(sample_rate * FRAME_SHIFT_S), int(sample_rate * _WINDOW_S)
    frames = (len(samples) + shift // 2) // shift
    size = 1 << (width - 1).bit_length()
    window = _povey_window(width) * np.float32(scale)
    filters = _mel_filters(sample_rate, size, num_mel_bins, high_hz)
    energies = np.empty((frames, num_mel_bins), np.float32)
    padded = np.zeros((_BLOCK_FRAMES, size), np.float32)
    for first in range(0, frames, _BLOCK_FRAMES):
        count = min(_BLOCK_FRAMES, frames - first)
        start = first * shift + shift // 2 - width // 2
        stretch = _mirrored(samples, start, start + (count - 1) * shift + width)
        block = np.lib.stride_tricks.sliding_window_view(stretch, width)[::shift]
        block = block - block.mean(axis=1, keepdims=True)
        # Each frame's first sample takes from the frame before, but the window is zero there.
        block.ravel()[1:] -= _PREEMPHASIS * block.ravel()[:-1]
        np.multiply(block, window, out=padded[:count, :width])
        spectrum = scipy.fft.rfft(padded[:count])
        energies[first : first + count] = (spectrum.real**2 + spectrum.imag**2) @ filters
    return np.log(np.maximum(energies, np.finfo(np.float32).eps, out=energies), out=energies)


def _mirrored(samples: NDArray[np.float32], start: int, end: int) -> NDArray[np.float32]:
    """`samples[start:end]`, reflected where that runs past either end."""
    if start >= 0 and end <= len(samples):
        return samples[start:end]
    outside = np.r_[start:0, len(samples) : end] % (2 * len(samples))
    mirrored, before = samples[np.minimum(outside, 2 * len(samples) - 1 - outside)], max(-start, 0)
    return np.concatenate([mirrored[:before], samples[start + before : end], mirrored[before:]])


@cache
def _povey_window(width: int) -> NDArray[np.float32]:
    return (np.hanning(width) ** 0.85).astype(np.float32)


@cache
def _mel_filters(sample_rate: int, size: int, bins: int, high_hz: float) -> NDArray[np.float32]:
    """Triangles spaced evenly in mel, as a matrix from FFT bins to mel bins."""
    top_hz = high_hz if high_hz > 0 else sample_rate / 2 + high_hz
    edges = np.linspace(np.log1p(_LOW_HZ / 700), np.log1p(top_hz / 700), bins + 2)
    mels = np.log1p(np.fft.rfftfreq(size, 1 / sample_rate) / 700)
    distance = np.abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - distance, 0).astype(np.float32)
