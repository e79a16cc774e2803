"""An utterance to align, and its audio."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.audio import AudioError, load_clip
from corpusmill.normalize import written_words
from corpusmill.records import Clip, GivenAlignment, Rejection
from corpusmill.seeds.spans import NotAligned


@dataclass(frozen=True, slots=True)
class Task:
    clip: Clip
    text: str
    given: GivenAlignment | None = None

    @property
    def words(self) -> list[str]:
        return written_words(self.text)

    def rejection(self, error: NotAligned) -> Rejection:
        return Rejection(self.clip.id, "", error.reason, str(error))


def load_samples(clip: Clip, sample_rate: int) -> NDArray[np.float32]:
    try:
        return load_clip(clip, sample_rate).samples
    except AudioError as error:
        raise NotAligned(error.reason, str(error)) from error
