"""From samples to the network's input: filterbanks and the starter, or a pretrained encoder."""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from corpusmill.formats.audio.decoding import Samples
from corpusmill.formats.audio.fbank import fbank
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.hmm.features.starter import FEATURES, Starter, levelled
from corpusmill.speech.models import Pretrained

SAMPLE_RATE = 16000
MEL_BINS = 80  # So many resolve the harmonics of a voice, and with them its tones.
FBANK_STEP, ENCODER_STEP = 3, 2
"""The frames of 10 ms to one output of the network."""
_DEPTHS = (0.5, 0.75, 1.0)


class Inputs(NamedTuple):
    fbank: NDArray[np.float16]
    """A row for each frame. The rows are empty beside a pretrained encoder's."""
    encoded: NDArray[np.float16]
    """The starter's or the encoder's rows, evenly spaced over the same time."""

    @property
    def step(self) -> int:
        return FBANK_STEP if self.fbank.size else ENCODER_STEP

    def middles(self, frames: NDArray[np.intp]) -> NDArray[np.intp]:
        """One of these for each whole step."""
        return frames[self.step // 2 :: self.step][: len(frames) // self.step]

    def at(self, frames: NDArray[np.intp]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        rows = self.middles(frames) * len(self.encoded) // len(self.fbank)
        whole = frames[: len(rows) * self.step]
        return self.fbank[whole].astype(np.float32), self.encoded[rows].astype(np.float32)


class Hearing:
    def __init__(self, encoder: Pretrained | Starter, device: Device) -> None:
        self._starter = encoder if isinstance(encoder, Starter) else None
        if isinstance(encoder, Pretrained):
            from corpusmill.speech.align.encoder.network import SpeechEncoder  # Slow to import.

            chosen = resolve_device(device)
            self._encoder = SpeechEncoder(encoder.name, encoder.revision, chosen, _DEPTHS)

    def __call__(self, samples: Samples) -> Inputs:
        samples = np.pad(samples, (0, max(0, SAMPLE_RATE // 10 - len(samples))))
        if self._starter:
            fine, coarse = (
                fbank(samples, SAMPLE_RATE, n) for n in (MEL_BINS, FEATURES.num_mel_bins)
            )
            embedded = self._starter.embed(coarse, FEATURES)
            return Inputs(levelled(fine).astype(np.float16), embedded.astype(np.float16))
        from corpusmill.speech.align.encoder.encode import encode_samples

        rows = encode_samples(
            self._encoder, soxr.resample(samples, SAMPLE_RATE, self._encoder.sample_rate)
        )
        return Inputs(np.zeros((100 * len(samples) // SAMPLE_RATE, 0), np.float16), rows)
