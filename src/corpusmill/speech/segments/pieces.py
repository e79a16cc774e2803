"""A shard's pieces: its kept utterances, with each long one replaced by its segments.

pieces.jsonl         a `Piece` for each
places.jsonl         a `Place` for each, so that a corpus can be sorted without holding its words
token_alignment.h5   a token id for each frame, keyed by piece
tokens.txt           the symbols of those ids
rejected.tsv         the utterances that any stage rejected
dropped.jsonl        a `DroppedSegment` for each piece that a person dropped

The files hold no absolute path, so they outlast a move: audio is named from the corpus's audio
root, and features from the shard's folder. `PieceShard` reads them with the paths made whole.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.files import read_records, write_records
from corpusmill.hashing import digest
from corpusmill.speech.segments.sources import Source

JOINER = "+"
"""Joins names. Safe ids never hold it, and it sorts before all that they do hold."""


@dataclass(frozen=True, slots=True)
class TimedPhone:
    phone: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class TimedWord:
    """Named as in words.jsonl. Times are seconds from the start of the audio file."""

    word: str
    start: float
    end: float
    score: float
    guessed: bool
    phones: tuple[TimedPhone, ...] = ()
    role: str | None = None
    speaker: str | None = None
    corrected: bool = False


@dataclass(frozen=True, slots=True)
class TimedEvent:
    kind: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Piece:
    id: str
    source_id: str
    utterance: str
    """The key in the scp files. It differs from `id` only for a segment."""
    speaker: str
    source: Source
    start_s: float
    duration_s: float
    fills_file: bool
    """Its utterance runs from the start of the audio file to the end."""
    score: float
    suspect: bool
    words: list[TimedWord]
    features: str
    """As a Kaldi script file gives them: an archive, an offset, and for a segment its rows."""
    frames: int
    token_frames: int
    token_shift_s: float
    events: tuple[TimedEvent, ...] = ()
    """For a segment, also those in the audio that was left out beside it."""
    audio_digest: str = ""
    vouched_for: bool = False
    """A person has listened and kept it."""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s


@dataclass(frozen=True, slots=True)
class Place:
    """All that is needed to name, sort, count and find a piece."""

    id: str
    utterance: str
    speaker: str
    audio: str
    is_command: bool
    channel: int | None
    start_s: float
    duration_s: float
    fills_file: bool
    suspect: bool
    words: int
    offset: int
    """Of its line in pieces.jsonl."""

    @property
    def is_whole_file(self) -> bool:
        return self.fills_file and self.id == self.utterance


_PIECE = TypeAdapter(Piece)


def marked(name: str, content: str) -> str:
    """The name with ten hex digits that stand for `content`."""
    return f"{name}{JOINER}{digest(os.fsencode(content))[:10]}"


def write_pieces(folder: Path, pieces: Iterable[Piece]) -> list[Place]:
    places = []
    with (folder / "pieces.jsonl").open("wb") as file:
        for piece in pieces:
            places.append(_place_of(piece, file.tell()))
            file.write(_PIECE.dump_json(piece) + b"\n")
    write_records(folder / "places.jsonl", places)
    return places


def read_places(folder: Path) -> Iterator[Place]:
    return read_records(folder / "places.jsonl", Place)


@dataclass(frozen=True, slots=True)
class PieceShard:
    folder: Path
    audio_root: Path

    def places(self) -> Iterator[Place]:
        for place in read_places(self.folder):
            yield place if place.is_command else replace(place, audio=self._audio(place.audio))

    def piece(self, place: Place) -> Piece:
        with (self.folder / "pieces.jsonl").open("rb") as file:
            file.seek(place.offset)
            piece = _PIECE.validate_json(file.readline())
        features = f"{self.folder.parent}/{piece.features}"
        return replace(piece, source=replace(piece.source, path=place.audio), features=features)

    def _audio(self, path: str) -> str:
        return os.path.join(self.audio_root, path)  # noqa: PTH118 - a Path for each is slow


def _place_of(piece: Piece, offset: int) -> Place:
    return Place(
        id=piece.id,
        utterance=piece.utterance,
        speaker=piece.speaker,
        audio=piece.source.path,
        is_command=piece.source.is_command,
        channel=piece.source.channel,
        start_s=piece.start_s,
        duration_s=piece.duration_s,
        fills_file=piece.fills_file,
        suspect=piece.suspect,
        words=len(piece.words),
        offset=offset,
    )
