"""From samples to the network's input: filterbanks and, with an encoder, its upper layers."""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from corpusmill.devices import Device, resolve_device
from corpusmill.formats.audio.decoding import Samples
from corpusmill.formats.audio.fbank import fbank
from corpusmill.speech.align.hmm.features.starter import levelled
from corpusmill.speech.models import Pretrained

SAMPLE_RATE = 16000
MEL_BINS = 80  # So many resolve the harmonics of a voice, and with them its tones.
FRAMES_PER_STEP = 3
_DEPTHS = (0.5, 0.75, 1.0)


class Inputs(NamedTuple):
    fbank: NDArray[np.float16]
    """A row for each 10 ms."""
    encoded: NDArray[np.float16]
    """Evenly spaced rows over the same time. Without an encoder there is one, and it is empty."""

    def at(self, frames: NDArray[np.intp]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Those frames, and the encoder's row for each whole step of them."""
        frames = frames[: len(frames) - len(frames) % FRAMES_PER_STEP]
        rows = middles(frames) * len(self.encoded) // len(self.fbank)
        return self.fbank[frames].astype(np.float32), self.encoded[rows].astype(np.float32)


def middles(frames: NDArray[np.intp]) -> NDArray[np.intp]:
    return frames[FRAMES_PER_STEP // 2 :: FRAMES_PER_STEP][: len(frames) // FRAMES_PER_STEP]


class Hearing:
    def __init__(self, encoder: Pretrained | None, device: Device) -> None:
        self._encoder = None
        if encoder:
            from corpusmill.speech.align.encoder.network import SpeechEncoder  # It is an extra.

            chosen = resolve_device(device)
            self._encoder = SpeechEncoder(encoder.name, encoder.revision, chosen, _DEPTHS)

    def __call__(self, samples: Samples) -> Inputs:
        samples = np.pad(samples, (0, max(0, SAMPLE_RATE // 10 - len(samples))))
        frames = levelled(fbank(samples, SAMPLE_RATE, MEL_BINS)).astype(np.float16)
        if not self._encoder:
            return Inputs(frames, np.zeros((1, 0), np.float16))
        from corpusmill.speech.align.encoder.encode import encode_samples

        resampled = soxr.resample(samples, SAMPLE_RATE, self._encoder.sample_rate)
        return Inputs(frames, encode_samples(self._encoder, resampled))
