"""Everything that one build has to review, as it stood when it was read."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.decisions import audio_mark
from corpusmill.hashing import digest
from corpusmill.review.audio import AudioFinder
from corpusmill.review.folder import ResultsFolder
from corpusmill.review.listing import Listing
from corpusmill.review.rows import Row, ShardRecords, WordsFile, rejected_rows
from corpusmill.speech.segments.pieces import TimedWord

_KEY_DIGITS = 12


class Catalogue:
    def __init__(self, path: Path) -> None:
        self.folder = ResultsFolder(path)
        self.stamp = self.folder.stamp()
        self.rows: list[Row] = []
        self._words: dict[str, WordsFile] = {}
        self.shards = {c: ShardRecords(path / "speech" / c) for c in self.folder.corpora()}
        for corpus in reversed(self.shards):
            self._read(path / "speech" / corpus, self.shards[corpus])
        self.audio = AudioFinder(self.folder, self.shards)
        self.listing = Listing(self.rows)

    def _read(self, folder: Path, shards: ShardRecords) -> None:
        kept = []
        if folder / "words.jsonl" in self.stamp:
            if not shards.lines and not self.folder.trouble():
                raise UserError(
                    f"{self.folder.path} lacks files that review needs, as a folder from an "
                    "earlier release does, and one build updates it."
                )
            self._words[folder.name] = WordsFile(folder / "words.jsonl")
            self.rows += (kept := [*self._words[folder.name].rows()])
        if folder / "rejected.tsv" in self.stamp:
            self.rows += rejected_rows(folder / "rejected.tsv", kept, shards)

    def key(self, number: int) -> str:
        """What the page calls a row. It stops working when a build changes what the row holds."""
        row = self.rows[number]
        given = self.shards[row.corpus].given(row.utterance)
        mark = given and audio_mark(given.utterance.clip)
        content = repr((row.corpus, row.name, row.text, row.rejection, mark))
        return f"{number}-{digest(content.encode())[:_KEY_DIGITS]}"

    def words(self, row: Row) -> list[TimedWord]:
        return [] if row.rejection else self._words[row.corpus].words(row)

    def neighbours(self, number: int) -> tuple[str, str]:
        """What is said before and after the row in its recording."""
        row = self.rows[number]
        before, after = (
            self.rows[n].text if 0 <= n < len(self.rows) and self.rows[n].audio == row.audio else ""
            for n in (number - 1, number + 1)
        )
        return (before, after) if row.audio else ("", "")
