"""A shard's alignments, in two kinds of folder. Times are seconds from the clip's start.

From the HMM, one folder for each round:

    ali.ark        a pdf for each feature frame, as Kaldi integer vectors
    index.jsonl    an `Alignment` for each utterance, in the archive's order
    rejected.tsv   the utterances that could not be aligned, in this round or before
    tokens.txt     the symbols of `Alignment.tokens`: `symbol id` lines, blank at 0

From a method that seeds the HMM:

    index.jsonl    a `Seed` for each utterance
    rejected.tsv   the utterances that the method could not align
    tokens.txt     the symbols of `Seed.tokens`
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_records
from corpusmill.records import Role, Spelled

SUSPECT_BELOW = 0.5

# A Kaldi integer vector is "\0B", then its length and its items, each after a byte of size.
_SIZED_INT = np.dtype([("size", "u1"), ("value", "<i4")])
_BINARY_MARK = b"\0B"


@dataclass(frozen=True, slots=True)
class Tokens:
    """A framewise token alignment, stored sparsely: every other frame is `blank`."""

    frame_shift_s: float
    length: int
    frames: list[int]
    ids: list[int]
    blank: int = 0


@dataclass(frozen=True, slots=True)
class Phone:
    phone: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Word:
    word: str
    """As written."""
    start_s: float
    end_s: float
    score: float
    """From 0 to 1: how well the audio there fits the word."""
    guessed: bool = False
    """Its sound is unknown (a digit, a symbol, an unseen letter) or was not found."""
    phones: tuple[Phone, ...] = ()
    """A lexicon's phones, or else the word's own letters."""
    role: Role | None = None
    """Set if it is written but is not speech."""
    speaker: str | None = None
    """Whose turn it is in, if the transcript has labels."""
    corrected: bool = False
    """Its times are a person's."""
    continues: bool = False
    """It is a further part of the written word before it, in unspaced text."""
    loss: float = 0.0
    """In nats: how much better other letters explain its audio, and any unwritten speech by it."""
    said: str | None = None
    """What is left of it without markup, brackets and notes, if it has any."""
    spelled: Spelled = ()
    uncertainty_ms: tuple[int, int] | None = None
    """The error to expect of its start and of its end, if the HMM placed it."""


@dataclass(frozen=True, slots=True)
class Event:
    """A sound that belongs to no spoken word."""

    kind: Literal["noise", "speech"]
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Segment:
    """A piece of a long recording: words `first_word` up to `end_word`."""

    start_s: float
    end_s: float
    first_word: int
    end_word: int
    score: float
    suspect: bool


@dataclass(frozen=True, slots=True)
class Alignment:
    id: str
    offset: int
    """Of the vector in ali.ark, as an scp line gives it."""
    score: float
    suspect: bool
    """The transcript looks wrong. Decided in round 0, and the same in every later round."""
    words: list[Word]
    """All of `normalize.written_words`, ordered, not overlapping, inside the clip."""
    tokens: Tokens
    segments: tuple[Segment, ...] = ()
    """The stretches in which a long recording was aligned and judged."""
    events: tuple[Event, ...] = ()
    """In order, and not overlapping."""

    def whole(self, duration_s: float) -> Segment:
        return Segment(0.0, duration_s, 0, len(self.words), self.score, self.suspect)


@dataclass(frozen=True, slots=True)
class Seed:
    id: str
    words: list[Word]
    """One for each written word."""
    tokens: Tokens
    has_ends: bool
    """False if the method gives only starts; each word then runs up to the next."""


def read_alignments(folder: Path) -> Iterator[Alignment]:
    """Stream a round's records, in the archive's order."""
    return read_records(folder / "index.jsonl", Alignment)


def read_seeds(folder: Path) -> Iterator[Seed]:
    return read_records(folder / "index.jsonl", Seed)


def read_pdfs(folder: Path, offset: int) -> NDArray[np.int32]:
    """The pdf of each frame of the utterance whose `Alignment.offset` is given."""
    with (folder / "ali.ark").open("rb") as archive:
        archive.seek(offset + len(_BINARY_MARK))
        length = int(np.fromfile(archive, _SIZED_INT, 1)["value"][0])
        return np.fromfile(archive, _SIZED_INT, length)["value"].astype(np.int32)


def encode_pdfs(pdfs: NDArray[np.integer]) -> bytes:
    """An entry of ali.ark, without its key."""
    items = np.empty(1 + len(pdfs), _SIZED_INT)
    items["size"] = 4
    items["value"] = np.append(len(pdfs), pdfs)
    return _BINARY_MARK + items.tobytes()
