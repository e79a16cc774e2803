"""Utterances with their word timings, and shards of speech."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from corpusmill.errors import UserError
from corpusmill.formats.alignments import read_alignments
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import read_rejections
from corpusmill.report.show import Records
from corpusmill.report.show.printing import paragraph
from corpusmill.speech.segments.pieces import TimedWord


@dataclass(frozen=True)
class _Line:
    id: str
    source_id: str
    utterance: str
    audio: str
    speaker: str
    start: float
    end: float
    score: float
    suspect: bool
    words: list[TimedWord]


def utterance_records(files: list[Path], id: str | None) -> Records:
    """Lines of words.jsonl. An utterance that is not there may be in the rejected.tsv beside it."""
    for file in files:
        for line in _lines(file):
            if id in (None, line.id, line.source_id, line.utterance):
                yield f"{line.id}: {_verdict(line.score, line.suspect)}", _timings(line)
        if id is not None:
            yield from _rejected([file.with_name("rejected.tsv")], id)


def shard_records(folder: Path, id: str | None) -> Records:
    """What the shard holds, then each utterance as its last round aligned it, then the rejected."""
    features = FeatureShard(folder / "features")
    rounds = sorted(folder.glob("round[0-9]*"), key=lambda path: (len(path.name), path.name))[-1:]
    alignments = {one.id: one for last in rounds for one in read_alignments(last)}
    if id is None:
        minutes = sum(entry.duration_s for entry in features.entries.values()) / 60
        parts = ", ".join(sorted(path.name for path in folder.iterdir() if path.is_dir()))
        size = f"{len(features.entries):,} utterances, {minutes:,.1f} min"
        yield f"Shard {folder.name}: {size}", paragraph(f"folders: {parts}")
    for entry in features.entries.values():
        if id in (None, entry.id):
            heading = (
                f"{entry.id}: {entry.duration_s:.2f} s, {entry.frames:,} frames of {entry.dim}"
            )
            if alignment := alignments.get(entry.id):
                words = (f"{word.word}@{word.start_s:.2f}" for word in alignment.words)
                heading += f", {_verdict(alignment.score, alignment.suspect)}"
                yield heading, paragraph(" ".join(words))
            else:
                yield heading, "not aligned"
    yield from _rejected([part / "rejected.tsv" for part in (features.folder, *rounds)], id)


def _lines(path: Path) -> Iterator[_Line]:
    adapter = TypeAdapter(_Line)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, text in enumerate(file, 1):
            try:
                if text.strip():
                    yield adapter.validate_json(text)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
                raise UserError(f"{path}:{number} is not a line of words.jsonl: {cause}") from None


def _timings(line: _Line) -> str:
    """Words come last in a row, where their width and direction cannot disturb the columns."""
    rows = [
        f"audio: {line.audio}, {line.start:.2f} to {line.end:.2f} s",
        f"speaker: {line.speaker}",
        f"{'start':>8} {'end':>8}  score  word",
    ]
    for word in line.words:
        phones = f"  /{' '.join(phone.phone for phone in word.phones)}/" if word.phones else ""
        notes = phones + "  (guessed)" * word.guessed
        rows.append(f"{word.start:8.3f} {word.end:8.3f}  {word.score:5.2f}  {word.word}{notes}")
    return "\n".join(rows)


def _verdict(score: float, suspect: bool) -> str:
    return f"score {score:.2f}{', suspect' * suspect}"


def _rejected(files: list[Path], id: str | None) -> Records:
    """A later stage may repeat a rejection, but the first knows the cause."""
    earlier: set[str] = set()
    for rows in map(read_rejections, filter(Path.exists, files)):
        for row in rows:
            if id in (None, row.id) and row.id not in earlier:
                details = "\n".join(filter(None, (row.source, row.detail)))
                yield f"{row.id}: rejected, {row.reason}", details
        earlier.update(row.id for row in rows)
