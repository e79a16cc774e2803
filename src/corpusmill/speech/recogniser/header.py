"""recogniser.json, which says what a saved recogniser is. Reading it imports no network."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from corpusmill.errors import UserError
from corpusmill.files import read_versioned, write_json
from corpusmill.speech.models import Pretrained

FILE, SCORES = "recogniser.json", "scores.json"
NETWORK, LANGUAGE_MODEL = "network.safetensors", "language_model.safetensors"
VERSION = 1
MAX_ERROR_RATE = 0.3
"""With more of its characters wrong, nearly every sentence has more wrong words than right ones."""


@dataclass(frozen=True)
class Shape:
    tokens: int
    width: int
    blocks: int
    mel_bins: int
    encoded_width: int


@dataclass(frozen=True)
class RecogniserHeader:
    shape: Shape
    encoder: Pretrained | None
    hours: float
    """Of the speech that it learned from."""
    languages: tuple[str, ...] = ()
    error_rate: float | None = None
    """Of characters, on speech that it did not learn from. None if there was no such speech."""
    caution: float = 1.0
    """A word's probability is raised to this power, to match how often it is right."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_versioned(folder / FILE, "a recogniser", VERSION)
        try:
            return TypeAdapter(cls).validate_python(fields)
        except ValidationError as error:
            raise UserError(f"{folder / FILE} is damaged: {error.errors()[0]['msg']}.") from None

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, {"version": VERSION, **asdict(self)})

    @property
    def doubt(self) -> str | None:
        """Why its text is only a suggestion, if it is."""
        if self.error_rate is not None and self.error_rate <= MAX_ERROR_RATE:
            return None
        cause = (
            "has too little held-out speech to be tested on"
            if self.error_rate is None
            else f"gets {self.error_rate:.0%} of the characters wrong in speech that it did not "
            f"learn from, and the limit is {MAX_ERROR_RATE:.0%}"
        )
        return (
            f"The recogniser {cause}. So its text is offered as suggestions, and stays out of the "
            "training sets until you keep or retype it. More transcripts make it better."
        )


def model_files(folder: Path) -> list[Path]:
    """All that decides what it hears."""
    return sorted(file for file in folder.glob("[!.]*") if file.is_file() and file.name != SCORES)
