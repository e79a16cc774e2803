"""Decoding audio."""

from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.features import AudioInfo
from corpusmill.records import Clip


class AudioError(UserError):
    """One clip is unusable. `reason` is its entry in rejected.tsv."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Audio:
    samples: NDArray[np.float32]
    """One channel, from -1 to 1."""
    source: AudioInfo


def load_clip(clip: Clip, sample_rate: int) -> Audio:
    """Decode a clip to one channel at `sample_rate`, or raise `AudioError`."""
    try:
        with soundfile.SoundFile(clip.path) as file:
            info = AudioInfo(file.samplerate, file.channels, file.frames)
            file.seek(round(clip.offset_s * info.sample_rate))
            wanted = -1 if clip.duration_s is None else round(clip.duration_s * info.sample_rate)
            channels = file.read(wanted, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise AudioError("corrupt_audio", error.error_string) from error
    samples = channels.mean(axis=1) if clip.channel is None else channels[:, clip.channel]
    if info.sample_rate != sample_rate:
        samples = soxr.resample(samples, info.sample_rate, sample_rate)
    return Audio(samples, info)
