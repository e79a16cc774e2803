"""A shard's transcripts, as every stage reads them: with a person's decisions and corrections.

transcripts.jsonl   a `Transcript` for each utterance, which is all that alignment depends on
resolution.json     a `Resolution`, which is what else came of the decisions and corrections
origins.jsonl       `Origins`, for each that is retyped, recognised or checked by a recogniser
utterances.jsonl    a `GivenUtterance` for each, which has paths, so that only review reads it
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from corpusmill.files import read_records
from corpusmill.formats.decisions import Decided, Decision
from corpusmill.records import NO_TRANSCRIPT, Origin, Rejection, Transcript, Utterance, Verdicts


@dataclass(slots=True)
class GivenUtterance:
    """What a transcript was made from."""

    names: tuple[str, ...]
    """Its id, then those by which decisions name it. Review reads no further until it must."""
    utterance: Utterance
    """As its corpus gives it, on one line."""
    decisions: Sequence[Decision] = ()
    anchors: Mapping[str, int] = field(default_factory=dict)
    recording: str = ""
    """Its `recording_mark`, if a recogniser or a book was to give it its text."""

    @property
    def as_scanned(self) -> Utterance:
        """As decisions are paired with it, before any text was found."""
        if not self.recording:
            return self.utterance
        return replace(self.utterance, text="", fault=(NO_TRANSCRIPT[0], ""))


class Run(NamedTuple):
    """Some letters of a transcript, by which is meant all characters but spaces."""

    length: int
    origin: Origin
    evidence: float | None
    """From 0 to 1: a recogniser's confidence in its own word, or its agreement with a person's."""


@dataclass(frozen=True, slots=True)
class Origins:
    id: str
    language: str | None
    runs: list[Run]
    is_suggestion: bool = False


@dataclass
class Resolution:
    rejections: list[Rejection] = field(default_factory=list)
    """The utterances that were dropped whole, or that still have no text."""
    verdicts: Verdicts = field(default_factory=dict)
    decided: Decided = field(default_factory=Decided)
    corrected_words: int = 0
    corrected_phones: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """By utterance, the start and end of each, in milliseconds of the audio file."""
    paragraphs: dict[str, list[int]] = field(default_factory=dict)
    """By utterance, the letters at which they start. They move cuts, and no word."""

    @property
    def left_out(self) -> set[str]:
        return {rejection.id for rejection in self.rejections}


def read_transcripts(path: Path) -> list[Transcript]:
    return [*read_records(path, Transcript)]


def read_origins(path: Path | None) -> dict[str, Origins]:
    return {one.id: one for one in read_records(path, Origins)} if path else {}


def read_resolution(paths: Iterable[Path]) -> Resolution:
    """The sum of several shards' of one corpus."""
    total = Resolution()
    for one in (one for path in paths for one in read_records(path, Resolution)):
        total.rejections += one.rejections
        total.verdicts |= one.verdicts
        total.decided.add(one.decided)
        total.corrected_words += one.corrected_words
        total.corrected_phones |= one.corrected_phones
        total.paragraphs |= one.paragraphs
    return total
