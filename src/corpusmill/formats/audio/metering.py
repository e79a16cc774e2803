"""Taking a clip's `levels` as it is decoded.

The loudness meters of libraries want the samples of each segment, which would take a second
decoding. So this has the two filters of ITU-R BS.1770 itself, and keeps their output by frame.
"""

import math
from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from corpusmill.formats.audio.levels import BANDS, FRAME, FRAMES_PER_STEP, NEAR_PEAK, STEP
from corpusmill.runtime.compiled import kernel

Samples = NDArray[np.float32]

_FRAMES_PER_S, _FFT_SIZE = 100, 4 * BANDS


class LevelMeter:
    """Takes a clip a block at a time."""

    def __init__(self, sample_rate: int) -> None:
        self._rate, self._filters, self._state = sample_rate, _k_filters(sample_rate), np.zeros(4)
        self._steps: list[NDArray[np.void]] = []
        self._waiting: list[tuple[Samples, Samples]] = []
        self._samples = 0

    def add(self, mono: Samples, channels: Samples) -> None:
        """`mono` is the mean of `channels`, which is frames x channels."""
        self._waiting.append((mono, channels))
        self._samples += len(mono)
        if self._samples >= 10 * self._rate:
            self._measure(self._samples // self._rate * self._rate)

    def steps(self) -> NDArray[np.void]:
        """All of them. The last one is filled up with silence."""
        if self._samples:
            self._measure(self._samples)
        return np.concatenate([np.empty(0, STEP), *self._steps])

    def _measure(self, length: int) -> None:
        """Frames start on whole seconds at any rate, so only the last call has part of one."""
        mono, channels = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting, self._samples = [(mono[length:], channels[length:])], len(mono) - length
        count = math.ceil(length * _FRAMES_PER_S / FRAMES_PER_STEP / self._rate)
        edges = (np.arange(count * FRAMES_PER_STEP + 1) * self._rate // _FRAMES_PER_S).clip(
            0, length
        )
        frames = _frames(mono, channels, edges, self._filters, self._state)
        steps = np.empty(count, STEP)
        steps["frames"] = frames.view(FRAME).reshape(count, -1)
        steps["spectrum_db"] = _spectra_db(mono[:length], edges[:-1:FRAMES_PER_STEP])
        self._steps.append(steps)


def frames_of(samples: Samples, sample_rate: int) -> NDArray[np.void]:
    meter = LevelMeter(sample_rate)
    meter.add(samples, samples[:, None])
    return meter.steps()["frames"].ravel()[: len(samples) * _FRAMES_PER_S // sample_rate]


def _spectra_db(samples: Samples, starts: NDArray[np.int64]) -> NDArray[np.int8]:
    """Of one window at each start. None reaches past the end, as that would fill every band."""
    width = min(_FFT_SIZE, len(samples))
    windows = np.lib.stride_tricks.sliding_window_view(samples, width)
    spectra = scipy.fft.rfft(windows[starts.clip(0, len(windows) - 1)] * _window(width), _FFT_SIZE)
    power = spectra.real**2 + spectra.imag**2
    power_db = 10 * np.log10(power[:, 1::2] + power[:, 2::2] + np.float32(1e-20))
    return np.rint(np.nan_to_num(power_db)).clip(-128, 127).astype(np.int8)


@cache
def _window(width: int) -> Samples:
    return np.blackman(width).astype(np.float32)


@cache
def _k_filters(sample_rate: int) -> NDArray[np.float64]:
    """The shelf's b0, b1, b2, a1 and a2, and the high-pass's a1 and a2.

    The standard gives them at 48 kHz. These are its analogue filters, transformed for any rate.
    """

    def section(hz: float, quality: float) -> tuple[float, float, float, list[float]]:
        k = math.tan(math.pi * min(hz / sample_rate, 0.45))
        a0 = 1 + k / quality + k * k
        return (
            1 / a0,
            k / quality / a0,
            k * k / a0,
            [2 * (k * k - 1) / a0, 1 - 2 * k / quality / a0],
        )

    high, middle, low, shelf_poles = section(1681.9745, 0.7071752)
    gain = 10 ** (3.9998439 / 20)
    high, middle = high * gain, middle * gain**0.4996668
    zeros = [high + middle + low, 2 * (low - high), high - middle + low]
    return np.array([*zeros, *shelf_poles, *section(38.135471, 0.500327)[3]])


@kernel
def _frames(
    mono: Samples,
    channels: Samples,
    edges: NDArray[np.int64],
    filters: NDArray[np.float64],
    state: NDArray[np.float64],
) -> Samples:
    """A row of `FRAME`'s fields for each pair of edges. `state` carries the filters on."""
    rows = np.zeros((len(edges) - 1, 7), np.float32)
    b0, b1, b2, a1, a2, c1, c2 = filters
    s1, s2, t1, t2 = state
    for row in range(len(rows)):
        start, end = edges[row], edges[row + 1]
        if start == end:
            continue
        total = power = weighted = 0.0
        for sample in mono[start:end]:
            x = sample + 1e-20  # In digital silence the filters would decay to slow denormals.
            y = b0 * x + s1
            s1, s2 = b1 * x + s2 - a1 * y, b2 * x - a2 * y
            z = y + t1
            t1, t2 = t2 - 2 * y - c1 * z, y - c2 * z
            total, power, weighted = total + x, power + x * x, weighted + z * z
        length = end - start
        rows[row, 0], rows[row, 1], rows[row, 2] = total / length, power / length, weighted / length
        _peaks(channels[start:end].ravel(), rows[row, 3:])
    state[0], state[1], state[2], state[3] = s1, s2, t1, t2
    return rows


@kernel
def _peaks(samples: Samples, out: Samples) -> None:
    """A lossy codec overshoots full scale where the sound was clipped, so that is a peak too."""
    high = low = np.float32(0)
    for number in range(len(samples)):
        high, low = max(high, samples[number]), max(low, -samples[number])
    top = np.float32(NEAR_PEAK * (1 if 1 < high < 2 else high))
    bottom = np.float32(-NEAR_PEAK * (1 if 1 < low < 2 else low))
    at_high = at_low = 0
    for number in range(len(samples)):
        at_high, at_low = at_high + (samples[number] > top), at_low + (samples[number] < bottom)
    out[0], out[1], out[2], out[3] = high, low, at_high / len(samples), at_low / len(samples)
