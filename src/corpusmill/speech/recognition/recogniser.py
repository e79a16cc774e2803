"""What the stage asks of a model, and the kinds of model that there are.

To add a kind, write its module and a line in `KINDS`. The plan imports none of those modules.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from corpusmill.errors import UserError
from corpusmill.files import read_json
from corpusmill.hashing import file_digest
from corpusmill.normalize import written_words
from corpusmill.speech.align.pretrained.transducer.files import find_transducer
from corpusmill.speech.models import Pretrained, find_model
from corpusmill.speech.recogniser import header
from corpusmill.wording import first_few
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.costs import TORCH, Cost

if TYPE_CHECKING:
    from corpusmill.speech.recognition.activity import Window

KindName = Literal["whisper", "ctc", "transducer", "trained"]
_SPECIAL = re.compile(r"<.+>|\[.+\]")


@dataclass(frozen=True)
class Passage:
    """What a model makes of one window."""

    words: list[str]
    confidences: list[float]
    ends_s: list[float]
    """Roughly where in the window each word ends."""
    languages: dict[str, float] = field(default_factory=dict)
    """The probability of each, if the model can tell."""
    language: str | None = None
    """The one in which it was written down."""
    no_speech: float = 0.0


Token = tuple[str, float, float]
"""A symbol, its probability, and the second of the window at which it was given."""


def passage_of(tokens: list[Token]) -> Passage:
    """From symbols, in which `▁` opens a word. A word is as sure as its least sure token."""
    words: list[Token] = [("", 1, 0)]
    for symbol, probability, time_s in tokens:
        words += [("", 1, 0)] * symbol.startswith("▁")
        if letters := symbol.lstrip("▁"):
            # What the model cannot spell must not be trained on as the word without it.
            letters, probability = (
                ("", 0) if _SPECIAL.fullmatch(letters) else (letters, probability)
            )
            words[-1] = words[-1][0] + letters, min(words[-1][1], probability), time_s
    kept = [(word, sure, end_s) for text, sure, end_s in words for word in written_words(text)]
    return Passage([one[0] for one in kept], [one[1] for one in kept], [one[2] for one in kept])


class Listener(Protocol):
    """It is made with a `Pretrained`, a `Device`, a language and a number of threads."""

    window_s: float
    batch: int

    def recognise(self, windows: list["Window"], language: str | None) -> list[Passage]: ...


class Kind(NamedTuple):
    recogniser: str
    cost_per_hour: Cost
    """On one core, for a model of about a hundred million weights."""
    loading: Cost


KINDS: dict[KindName, Kind] = {
    "whisper": Kind("whisper:WhisperRecogniser", Cost(seconds=250), Cost(mem_mb=4500, seconds=3)),
    "ctc": Kind("ctc:CtcRecogniser", Cost(seconds=700), TORCH + Cost(mem_mb=2000, seconds=10)),
    "transducer": Kind("transducer:TransducerRecogniser", Cost(seconds=300), TORCH),
    "trained": Kind("trained:TrainedRecogniser", Cost(seconds=100), TORCH + Cost(mem_mb=2000)),
}


def find_recogniser(cache: ScanCache, name: str, setting: str) -> tuple[KindName, Pretrained]:
    """Or `UserError`, which says whether it is missing or of another kind."""
    folder = Path(name)
    if folder.is_absolute() and (folder / header.FILE).exists():
        return "trained", saved_recogniser(folder, cache.content_digest)
    if folder.is_absolute() and folder.is_dir() and not (folder / "config.json").exists():
        files = find_transducer(folder, setting).all
        return "transducer", Pretrained(name, " ".join(map(cache.content_digest, files)))
    model = find_model(cache, name, setting)
    config = read_json(model.file("config.json") or Path())
    if config.get("model_type") == "whisper" or "alignment_heads" in config:
        return "whisper", model
    if any(architecture.endswith("ForCTC") for architecture in config.get("architectures", ())):
        return "ctc", model
    what = ", ".join(config.get("architectures", ())) or config.get("model_type", "unknown")
    raise UserError(
        f"{setting}: {name} is a model of the wrong kind ({what}). It must be Whisper, a CTC model "
        "that was fine-tuned for recognition, an icefall transducer, or a saved recogniser."
    )


def saved_recogniser(folder: Path, digest_of: Callable[[Path], str] = file_digest) -> Pretrained:
    return Pretrained(str(folder), " ".join(map(digest_of, header.model_files(folder))))


def adapter_for(model: Pretrained, language: str | None) -> str | None:
    """A CTC model such as MMS has a vocabulary and an adapter for each of its languages."""
    vocabularies = read_json(file) if (file := model.file("vocab.json")) else {}
    if not any(isinstance(one, dict) for one in vocabularies.values()):
        return None
    if language not in vocabularies:
        raise UserError(
            f"{model.name} needs each corpus's `language` to be one of its own codes: "
            f"{first_few(sorted(vocabularies), 20)}. It is {language or 'unset'}."
        )
    return language
