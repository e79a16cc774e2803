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

from corpusmill.corpora.decisions.revision import Revision
from corpusmill.errors import UserError
from corpusmill.files import read_records
from corpusmill.formats.rejections import DROPPED, SKIPPED_FILE, read_rejections
from corpusmill.formats.transcripts import GivenUtterance
from corpusmill.records import Metadata, Rejection
from corpusmill.speech.segments.pieces import Piece, TimedWord

# Words and phones are nearly all of a line, and parsing them would be most of the time to open.
# These patterns cannot match inside a JSON string, where every quote is escaped.
_WORDS = re.compile(rb', ?"words": ?\[')
_WORD = re.compile(rb'\{"word": ?("[^"\\]*(?:\\.[^"\\]*)*")')
_TIMED_WORDS = TypeAdapter(list[TimedWord])
_GIVEN = TypeAdapter(GivenUtterance)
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
    speaker: str = ""
    split: str = ""
    score: float = math.nan
    audio: str = ""
    start_s: float = math.nan
    end_s: float = math.nan
    line: tuple[int, int] = (0, 0)
    """Its offset and size in words.jsonl."""
    measures: dict[str, float | None] | None = None
    metadata: Metadata | None = None
    rejection: Rejection | None = None
    utterance: str = ""
    """Its id in the shards. Empty for a record that the scan rejected, which no job has seen."""

    @property
    def name(self) -> str:
        return self.source_id + self.segment

    def is_cut_with(self, row: "Row") -> bool:
        return bool(self.segment) and (self.corpus, self.utterance) == (row.corpus, row.utterance)


class ShardRecords:
    """What the jobs wrote for review, in all the shards of a corpus."""

    def __init__(self, folder: Path) -> None:
        self.lines: dict[str, tuple[Path, bytes]] = {}
        """Each utterance's shard, and its line of utterances.jsonl."""
        # An unfinished build leaves its new shards beside the old ones.
        for file in sorted(folder.glob("shards/*/utterances.jsonl"), key=os.path.getmtime):
            shard, lines = file.parent, file.read_bytes().splitlines()
            self.lines |= {names_in(line)[0]: (shard, line) for line in lines}
        files = folder.glob("shards/*/*/dropped.jsonl")
        pieces = (piece for file in files for piece in read_records(file, Piece))
        self.dropped = {p.source_id + p.id.removeprefix(p.utterance): p for p in pieces}

    def given(self, id: str) -> GivenUtterance | None:
        return _GIVEN.validate_json(self.lines[id][1]) if id in self.lines else None


def names_in(line: bytes) -> list[str]:
    return list(from_json(line[: line.index(b',"utterance":')] + b"}")["names"])


class WordsFile:
    """A words.jsonl, held open so that it stays the same while a build replaces it."""

    def __init__(self, path: Path) -> None:
        self._path, self._corpus = path, path.parent.name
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
        if not (words := _WORDS.search(line)) or not line[-9:].rstrip().endswith(b"}"):
            raise ValueError
        head = from_json(line[: words.start()] + b"}")
        return Row(
            corpus=self._corpus,
            source_id=head["source_id"],
            segment=head["id"].removeprefix(head["utterance"]),
            status="suspect" if head["suspect"] else "kept",
            text=" ".join(from_json(b"[%b]" % b",".join(_WORD.findall(line, words.end())))),
            speaker=head["speaker"],
            split=head.get("split") or "",
            score=head["score"],
            audio=head["audio"],
            start_s=head["start"],
            end_s=head["end"],
            line=(offset, len(line)),
            measures=head.get("measures"),
            metadata=head.get("metadata") or None,
            utterance=head["utterance"],
        )


def rejected_rows(path: Path, kept: list[Row], shards: ShardRecords) -> list[Row]:
    """The jobs' rejections come last, so a namesake that the scan rejected gets no utterance."""
    rows, unaligned = [], shards.lines.keys() - {row.utterance for row in kept}
    left_out = {one.utterance.source_id: one for one in map(shards.given, unaligned) if one}
    for rejection in reversed([r for r in read_rejections(path) if r.reason != SKIPPED_FILE]):
        row = Row(path.parent.name, rejection.id, "", rejection.reason, rejection=rejection)
        if rejection.reason == DROPPED and (part := shards.dropped.get(rejection.id)):
            left_out.pop(part.source_id, None)
            row.source_id, row.segment = part.source_id, part.id.removeprefix(part.utterance)
            row.text, row.speaker, row.split = part.text, part.speaker, part.split or ""
            row.utterance, row.start_s, row.end_s = part.utterance, part.start_s, part.end_s
            row.metadata = part.metadata
        elif given := left_out.pop(rejection.id, None):
            row.utterance, row.speaker = given.utterance.id, given.utterance.speaker
            if rejection.reason == DROPPED:
                row.text = Revision(given.utterance.text, given.decisions).text
        rows.append(row)
    return rows[::-1]
