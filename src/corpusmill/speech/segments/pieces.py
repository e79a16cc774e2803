"""A shard's pieces: its kept utterances, with each long one replaced by its segments.

pieces.jsonl         a `Piece` for each
token_alignment.h5   a token id for each frame, keyed by piece
tokens.txt           the symbols of those ids
ID.flac              a mono copy of each utterance whose own audio is not plain
rejected.tsv         the utterances that any stage rejected

A shard that was not aligned has no words and no tokens.
dropped.jsonl        a `Piece` for each that a person dropped, from which review shows it

The files hold no absolute path, so they outlast a move: audio is named from the corpus's audio
root, and features from the shard's folder. `PieceShard` reads them with the paths made whole.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.files import read_records, write_records
from corpusmill.hashing import digest
from corpusmill.records import Clip, Metadata, Origin, Spelled, Split
from corpusmill.speech.segments.sources import AudioSource

JOINER = "+"
"""Joins names. Safe ids never hold it, and it sorts before all that they do hold."""
Spans = list[tuple[float, float | None]]
"""Starts and ends in an audio file. None is its end."""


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
    said: str | None = None
    spelled: Spelled = ()
    start_uncertainty_ms: int | None = None
    end_uncertainty_ms: int | None = None

    @property
    def uncertainty_ms(self) -> int | None:
        """The error to expect of its less certain edge."""
        start_ms, end_ms = self.start_uncertainty_ms, self.end_uncertainty_ms
        return None if start_ms is None or end_ms is None else max(start_ms, end_ms)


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
    source: AudioSource
    start_s: float
    duration_s: float
    fills_file: bool
    """Its utterance runs from the start of the audio file to the end."""
    features: str
    """As a Kaldi script file gives them: an archive, an offset, and for a segment its rows."""
    frames: int
    first_frame: int = 0
    split: Split | None = "train"
    """None for audio with no transcript."""
    prefix: str = ""
    """Goes before its id where corpora are mixed, if another has that id too."""
    shares_held_out: bool = False
    """It is to be trained on, and some of its audio is in `dev` or `test` too."""
    score: float = 0.0
    suspect: bool = False
    words: list[TimedWord] = field(default_factory=list)
    token_frames: int = 0
    token_shift_s: float = 0.0
    events: tuple[TimedEvent, ...] = ()
    """For a segment, also those in the audio that was left out beside it."""
    audio_digest: str = ""
    vouched_for: bool = False
    """A person has listened and kept it."""
    origin: Origin = "given"
    evidence: float | None = None
    """The measure `confidence` if it is recognised, and otherwise `agreement`."""
    is_suggestion: bool = False
    """The model that recognised it makes too many errors to be trained on."""
    language: str | None = None
    """The one in which it was recognised, or else its corpus's."""
    measures: dict[str, float] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=dict)
    transcript: str = ""
    """In place of `words`, if it was not aligned."""
    said: str = ""
    normalized: str = ""
    """The selection fills in these two: the words that are spoken, and the text to train on."""

    @property
    def is_segment(self) -> bool:
        return self.id != self.utterance

    @property
    def provenance(self) -> dict[str, object]:
        """What every manifest says of its text."""
        confidence = self.evidence if self.origin == "recognised" else None
        fields = {"origin": self.origin, "confidence": confidence, "language": self.language}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def is_barred(self) -> bool:
        """A machine's text cannot test a machine, and a held-out speaker may not be trained on."""
        return self.origin == "recognised" and self.split != "train"

    @property
    def rows(self) -> range:
        """Of its utterance's features."""
        return range(self.first_frame, self.first_frame + self.frames)

    @property
    def text(self) -> str:
        """As it is written."""
        return self.transcript or " ".join(word.word for word in self.words)

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    def part_of(self, clip: Clip) -> Clip:
        """Its own audio, given its utterance's."""
        if self.is_segment:
            clip = replace(clip, offset_s=self.start_s, duration_s=self.duration_s)
        return replace(clip, channel=self.source.channel)


@dataclass(slots=True)
class Place:
    """The fields of a piece by which a corpus is named and sorted, without holding its words."""

    id: str
    utterance: str
    source: AudioSource
    start_s: float
    fills_file: bool
    offset: int = 0
    """Of its line in pieces.jsonl."""


_PIECE, _PLACE = TypeAdapter(Piece), TypeAdapter(Place)


def marked(name: str, content: str) -> str:
    """The name with ten hex digits that stand for `content`."""
    return f"{name}{JOINER}{digest(os.fsencode(content))[:10]}"


def retimed(
    words: Iterable[TimedWord], moved: Callable[[float], float], start_s: float, end_s: float
) -> list[TimedWord]:
    """With each time moved, but to no place outside these two."""

    def at(time_s: float) -> float:
        return round(min(max(moved(time_s), start_s), end_s), 6)

    return [
        replace(word, start=at(word.start), end=at(word.end), phones=tuple(phones))
        for word in words
        for phones in [[TimedPhone(p.phone, at(p.start), at(p.end)) for p in word.phones]]
    ]


def copy_of(folder: Path, utterance: str) -> Path:
    return folder / f"{utterance}.flac"


def write_pieces(folder: Path, pieces: Iterable[Piece]) -> None:
    write_records(folder / "pieces.jsonl", pieces)


@dataclass(frozen=True, slots=True)
class PieceShard:
    folder: Path
    audio_root: Path = Path()

    def __iter__(self) -> Iterator[Piece]:
        return map(self._located, read_records(self.folder / "pieces.jsonl", Piece))

    def places(self) -> Iterator[Place]:
        with (self.folder / "pieces.jsonl").open("rb") as file:
            for line in file:
                place = _PLACE.validate_json(line)
                place.source, place.offset = self._source(place.source), file.tell() - len(line)
                yield place

    def piece(self, place: Place) -> Piece:
        with (self.folder / "pieces.jsonl").open("rb") as file:
            file.seek(place.offset)
            return self._located(_PIECE.validate_json(file.readline()))

    def _located(self, piece: Piece) -> Piece:
        features = f"{self.folder.parent}/{piece.features}"
        return replace(piece, source=self._source(piece.source), features=features)

    def _source(self, source: AudioSource) -> AudioSource:
        path = os.path.join(self.audio_root, source.path)  # noqa: PTH118 - a Path for each is slow
        return source if source.is_command else replace(source, path=path)
