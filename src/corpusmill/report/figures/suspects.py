"""Suspect transcripts, summed up by recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from corpusmill.report.figures.rejections import MAX_NAMED
from corpusmill.speech.segments.pieces import Piece


@dataclass(slots=True)
class RecordingTally:
    name: str
    cuts: int = 0
    suspect: int = 0
    worst: str = ""
    """The name of its suspect cut with the lowest score."""
    lowest_score: float = 1.0

    @property
    def summed_up(self) -> str:
        return (
            f"{self.name} ({self.suspect:,} of {self.cuts:,})" if self.suspect > 1 else self.worst
        )


class SuspectTally:
    """A recording's cuts may lie in several shards, so every recording is counted."""

    def __init__(self) -> None:
        self._recordings: dict[str, RecordingTally] = {}

    def add(self, piece: Piece, name: str) -> None:
        key = piece.utterance if piece.fills_file else piece.source.path
        if key not in self._recordings:
            is_named = piece.fills_file or piece.source.is_command
            self._recordings[key] = RecordingTally(piece.source_id if is_named else Path(key).name)
        tally = self._recordings[key]
        tally.cuts += 1
        tally.suspect += piece.suspect
        if piece.suspect and piece.score <= tally.lowest_score:
            tally.worst, tally.lowest_score = name, piece.score

    def __len__(self) -> int:
        return sum(1 for _ in self._suspect())

    def worst(self) -> list[RecordingTally]:
        """Those with the most suspects first."""
        return sorted(self._suspect(), key=lambda one: (-one.suspect, one.lowest_score))[:MAX_NAMED]

    def _suspect(self) -> Iterable[RecordingTally]:
        return (one for one in self._recordings.values() if one.suspect)
