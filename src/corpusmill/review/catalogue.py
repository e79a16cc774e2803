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
        rows: list[Row] = []
        if folder / "words.jsonl" in self.stamp:
            if not shards.lines and not self.folder.trouble():
                raise UserError(
                    f"{self.folder.path} lacks files that review needs, as a folder from an "
                    "earlier release does, and one build updates it."
                )
            self._words[folder.name] = WordsFile(folder / "words.jsonl")
            rows += self._words[folder.name].rows()
        if folder / "rejected.tsv" in self.stamp:
            rows += rejected_rows(folder / "rejected.tsv", rows, shards)
        if any(row.segment for row in rows):  # Dropped ones go back among their neighbours.
            places = {row.utterance: n for n, row in reversed([*enumerate(rows)])}
            rows.sort(key=lambda row: (places[row.utterance], row.start_s if row.segment else 0))
        self.rows += rows

    def key(self, number: int) -> str:
        """What the page calls a row. It stops working when a build changes what the row holds."""
        row = self.rows[number]
        given = self.shards[row.corpus].given(row.utterance)
        mark = given and audio_mark(given.utterance.clip)
        content = repr((row.corpus, row.name, row.text, row.rejection, mark))
        return f"{number}-{digest(content.encode())[:_KEY_DIGITS]}"

    def words(self, row: Row) -> list[TimedWord]:
        if not row.rejection:
            return self._words[row.corpus].words(row)
        dropped = row.utterance and self.shards[row.corpus].dropped.get(row.name)
        return dropped.words if dropped else []

    def passage(self, number: int, end: int) -> list[Row]:
        """The row, and the further segments that a hit which ends at that word reaches."""
        words = len(self.rows[number].text.split())
        return [self.rows[number], *(self.passage(number + 1, end - words) if end > words else ())]

    def neighbours(self, number: int) -> list[str]:
        """What is said before and after the row in its recording."""
        row, texts = self.rows[number], []
        for n in (number - 1, number + 1):
            other = self.rows[n] if 0 <= n < len(self.rows) else None
            is_near = other and (row.is_cut_with(other) or (row.audio and row.audio == other.audio))
            texts.append(other.text if other and is_near else "")
        return texts
