"""Everything that one build has to review, as it stood when it was read."""

import re
from collections import defaultdict
from pathlib import Path

from corpusmill.hashing import digest
from corpusmill.review.folder import Folder
from corpusmill.review.listing import Listing
from corpusmill.review.rows import Row, Timings, rejected_rows
from corpusmill.review.sources import Sources
from corpusmill.speech.segments.pieces import TimedWord

_KEY_DIGITS = 12
_KEY = re.compile(r"(\d{1,12})-")


class Catalogue:
    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self.stamp = self.folder.stamp()
        self.sources = Sources(self.folder)
        self.rows: list[Row] = []
        self._timings: dict[str, Timings] = {}
        for file in sorted(self.stamp, reverse=True):
            if file.name == "words.jsonl":
                self._timings[file.parent.name] = Timings(file)
                self.rows += self._timings[file.parent.name].rows()
            else:
                self.rows += rejected_rows(file)
        self.listing = Listing(self.rows)
        self.named: dict[tuple[str, str], list[int]] = defaultdict(list)
        """The rows of each corpus and source id."""
        for number, row in enumerate(self.rows):
            self.named[row.corpus, row.source_id].append(number)

    def key(self, number: int) -> str:
        """What the page calls a row. It stops working when a build changes what the row holds."""
        row = self.rows[number]
        content = repr((row.corpus, row.name, row.text, row.rejection, self.sources.mark(row)))
        return f"{number}-{digest(content.encode())[:_KEY_DIGITS]}"

    def number(self, key: str) -> int | None:
        number = int(found[1]) if (found := _KEY.match(key)) else len(self.rows)
        return number if number < len(self.rows) and self.key(number) == key else None

    def words(self, row: Row) -> list[TimedWord]:
        return [] if row.rejection else self._timings[row.corpus].words(row)

    def segments(self, row: Row) -> list[Row]:
        """All those of the row's utterance in order, the dropped ones too."""
        rows = (self.rows[number] for number in self.named[row.corpus, row.source_id])
        return sorted((r for r in rows if r.segment), key=lambda r: (r.start_s, r.end_s))

    def neighbours(self, number: int) -> tuple[str, str]:
        """What is said before and after the row in its recording."""
        row = self.rows[number]
        before, after = (
            self.rows[n].text if 0 <= n < len(self.rows) and self.rows[n].audio == row.audio else ""
            for n in (number - 1, number + 1)
        )
        return (before, after) if row.audio else ("", "")
