"""The rows of the page: a corpus's lines of words.jsonl and of rejected.tsv."""

import math
import os
import re
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import from_json

from corpusmill.errors import UserError
from corpusmill.formats.rejections import DROPPED, SKIPPED_FILE, read_rejections
from corpusmill.records import Rejection
from corpusmill.speech.segments.pieces import JOINER, TimedWord

# Words and phones are nearly all of a line, and parsing them would be most of the time to open.
# These patterns cannot match inside a JSON string, where every quote is escaped.
_WORDS = re.compile(rb', ?"words": ?\[')
_WORD = re.compile(rb'\{"word": ?("[^"\\]*(?:\\.[^"\\]*)*")')
_DROPPED_PIECE = re.compile(r"(\d+\.\d{3}) to (\d+\.\d{3}) s: (.*)")
_SEGMENT_NUMBER = re.compile(rf"{re.escape(JOINER)}[0-9a-f]{{4,}}$")
_TIMED_WORDS = TypeAdapter(list[TimedWord])
_BUFFER_BYTES = 1 << 20


@dataclass(slots=True)
class Row:
    corpus: str
    source_id: str
    segment: str
    """Such as `+3f9a0c41d7`; empty for a whole utterance."""
    status: str
    """`kept`, `suspect`, or the reason for its rejection."""
    text: str = ""
    utterance: str = ""
    speaker: str = ""
    split: str = ""
    score: float = math.nan
    audio: str = ""
    start_s: float = math.nan
    end_s: float = math.nan
    line: tuple[int, int] = (0, 0)
    """Its offset and size in words.jsonl."""
    rejection: Rejection | None = None

    @property
    def name(self) -> str:
        return self.source_id + self.segment


class Timings:
    """A words.jsonl, held open so that it stays the same while a build replaces it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("rb", _BUFFER_BYTES)
        weakref.finalize(self, self._file.close)

    def rows(self) -> Iterator[Row]:
        offset = 0
        for number, line in enumerate(self._file, 1):
            try:
                if not line.isspace():
                    yield self._row(line, offset)
            except (ValueError, KeyError, TypeError):
                where = f"{self._path}:{number}"
                raise UserError(f"{where} is not as a build wrote it. Build it again.") from None
            offset += len(line)

    def words(self, row: Row) -> list[TimedWord]:
        offset, size = row.line
        line = from_json(os.pread(self._file.fileno(), size, offset))
        return _TIMED_WORDS.validate_python(line["words"])

    def _row(self, line: bytes, offset: int) -> Row:
        if not (words := _WORDS.search(line)) or not line.rstrip().endswith(b"}"):
            raise ValueError
        head = from_json(line[: words.start()] + b"}")
        return Row(
            corpus=self._path.parent.name,
            source_id=head["source_id"],
            segment=head["id"].removeprefix(head["utterance"]),
            status="suspect" if head["suspect"] else "kept",
            text=" ".join(from_json(b"[%b]" % b",".join(_WORD.findall(line, words.end())))),
            utterance=head["utterance"],
            speaker=head["speaker"],
            split=head.get("split", "train"),
            score=head["score"],
            audio=head["audio"],
            start_s=head["start"],
            end_s=head["end"],
            line=(offset, len(line)),
        )


def rejected_rows(path: Path) -> Iterator[Row]:
    """What was dropped has its text in the detail, and a dropped segment its times too."""
    for rejection in read_rejections(path):
        row = Row(path.parent.name, rejection.id, "", rejection.reason, rejection=rejection)
        if rejection.reason == DROPPED:
            row.text = rejection.detail
            if piece := _DROPPED_PIECE.fullmatch(rejection.detail):
                row.start_s, row.end_s, row.text = float(piece[1]), float(piece[2]), piece[3]
                row.source_id = _SEGMENT_NUMBER.sub("", rejection.id)
                row.segment = rejection.id.removeprefix(row.source_id)
        if rejection.reason != SKIPPED_FILE:
            yield row
