"""How large a network is, and how long it is trained, for the speech and the device at hand."""

from dataclasses import dataclass
from typing import Self

from corpusmill.errors import UserError
from corpusmill.wording import duration

MIN_SPEECH_S = 60
_SCANT_HOURS, _PLENTY_HOURS = 0.4, 10


@dataclass(frozen=True)
class Recipe:
    width: int
    blocks: int
    epochs: float
    batch_frames: int
    threads: int
    """A batch always has this many blocks, so that the number of cores changes no sum."""
    learning_rate: float

    @classmethod
    def fitted(cls, hours: float, has_encoder: bool, on_gpu: bool) -> Self:
        """More speech needs fewer passes, and an encoder has done much of the learning."""
        heard_hours, fewest, most = (300, 30, 150) if on_gpu else (55, 8, 85)
        epochs = min(most, max(fewest, heard_hours / hours)) * (0.7 if has_encoder else 1)
        epochs *= min(1, hours / _SCANT_HOURS)  # A few minutes are soon known by heart.
        if hours < _PLENTY_HOURS:
            return cls(256, 4 if has_encoder else 5, epochs, 2400, 1 if on_gpu else 2, 0.003)
        if on_gpu:
            return cls(512, 12, epochs, 30_000, 1, 0.002)
        return cls(320, 8, epochs, 9600, 4, 0.002)


def check_amount(seconds: float) -> None:
    if seconds < MIN_SPEECH_S:
        raise UserError(
            f"The recogniser has {duration(seconds)} of transcribed speech in `train` to learn "
            f"from. It needs at least {duration(MIN_SPEECH_S)}, and about an hour to be of use."
        )
