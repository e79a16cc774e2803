"""corrections/decisions.tsv: what a person decided about utterances, a line each, oldest first.

A line names what was read and heard, and not a segment's id, since the next build may cut the
recording elsewhere. People edit the file too, so a line that we did not write is never rewritten.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpusmill.errors import UserError
from corpusmill.files import write_bytes
from corpusmill.formats.plain_text import read_text
from corpusmill.formats.rejections import formula_escaped, formula_unescaped
from corpusmill.hashing import digest
from corpusmill.normalize import written_words
from corpusmill.records import Clip
from corpusmill.wording import count, first_few

FILE = "corrections/decisions.tsv"
VERSION = 1
KINDS = ("keep", "drop", "retype")

_OPENING = f"# corpusmill decisions, format {VERSION}"
_FORMAT = re.compile(r'"?# corpusmill decisions, format (\d+)')
_PLACE = re.compile(r"(\d+) of (\d+)")
_SECONDS = re.compile(r"(\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)")
_MAX_CELL_CHARACTERS = 10_000_000


@dataclass(frozen=True, slots=True)
class Decision:
    """The fields are the file's columns. An empty `text` or `audio` matches any."""

    corpus: str
    id: str
    """As the corpus gave it."""
    decision: str
    new_text: str = ""
    text: str = ""
    """The words that were read."""
    place: str = ""
    """For a segment, which occurrence of `text` in the transcript it is, as in `2 of 3`."""
    seconds: str = ""
    """Where it was in the audio file, as in `1.250 to 3.100`."""
    transcript: str = ""
    """For a segment, the `text_mark` of the whole transcript."""
    audio: str = ""
    """The `audio_mark` of the utterance."""
    time: str = ""
    recording: str = ""
    """For untranscribed audio, the `recording_mark`. It outlasts the utterance's id and edges."""
    line: int = field(default=0, compare=False)
    continues: bool = field(default=False, compare=False)
    """It is a further part of a line that annotations have divided, and is not counted again."""

    @property
    def drops_by_id(self) -> bool:
        """Only such a line can be about a record whose audio is unusable."""
        return self.decision == "drop" and not (self.audio or self.place)

    @property
    def in_recording(self) -> str:
        """The `audio` of a whole file is the mark of its recording too."""
        return self.recording or self.audio

    @property
    def span(self) -> tuple[float, float] | None:
        """In seconds of the audio file, if it says."""
        found = _SECONDS.fullmatch(self.seconds)
        return found and (float(found[1]), float(found[2]))

    def span_in(self, clip: Clip) -> tuple[float, float] | None:
        """In seconds of its utterance's clip, if it says."""
        if not self.place:
            return 0, clip.expected_s
        span = self.span
        return span and (span[0] - clip.offset_s, span[1] - clip.offset_s)

    @property
    def occurrence(self) -> tuple[int, int]:
        number, total = self.place.split(" of ")
        return int(number), int(total)


@dataclass(frozen=True)
class Decided:
    """What came of some decisions."""

    applied: Counter[str] = field(default_factory=Counter)
    """The lines of each kind."""
    not_applied: list[str] = field(default_factory=list)
    """Each other line, with the cause."""

    def __bool__(self) -> bool:
        return bool(self.applied or self.not_applied)

    def refuse(self, decision: Decision, cause: str) -> None:
        self.not_applied.append(f"line {decision.line}, {decision.id}: {cause}")

    def add(self, other: "Decided") -> None:
        self.applied.update(other.applied)
        self.not_applied.extend(other.not_applied)
        self.not_applied.sort(key=lambda line: int(line.split()[1].rstrip(",")))

    @property
    def tally(self) -> str:
        parts = [f"{number:,} to {kind}" for kind, number in sorted(self.applied.items())]
        parts += [f"{len(self.not_applied):,} not applied"] * bool(self.not_applied)
        total = self.applied.total() + len(self.not_applied)
        return f"{count(total, 'decision')} ({', '.join(parts)})"

    @property
    def warning(self) -> str:
        return f"Not applied, in {FILE}: {first_few(self.not_applied, separator='; ')}."


_COLUMNS = [column.name for column in fields(Decision) if column.compare]
_REQUIRED = [column.name for column in fields(Decision) if column.default is MISSING]


def audio_mark(clip: Clip) -> str:
    """Changes with the samples, and not with their path. The letter keeps it from a number."""
    offset_s, duration_s = clip.as_listed or (clip.offset_s, clip.duration_s)
    facts = f"{clip.digest} {float(offset_s)} {duration_s} {clip.channel} {clip.speed:g}"
    return f"a{digest(facts.encode())[:11]}"


def recording_mark(clip: Clip) -> str:
    """The `audio_mark` of its whole file."""
    return audio_mark(replace(clip, offset_s=0, duration_s=None, as_listed=None))


def is_same_place(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Of two decisions' spans. Neighbours may overlap a little, as edges move between builds."""
    return any(a[0] < (b[0] + b[1]) / 2 < a[1] for a, b in ((one, other), (other, one)))


def letters_of(text: str) -> str:
    return text.replace(" ", "")


def text_mark(text: str) -> str:
    return f"t{digest(letters_of(text).encode())[:11]}"


def occurrences(phrase: str, text: str) -> list[int]:
    """Each place among the letters of `text` at which those of `phrase` start."""
    found, phrase, text, at = [], letters_of(phrase), letters_of(text), -1
    while (at := text.find(phrase, at + 1)) >= 0:
        found.append(at)
    return found


def read_decisions(output_dir: Path) -> list[Decision]:
    path = output_dir / FILE
    return _Table(path).decisions() if path.exists() else []


def add_decision(output_dir: Path, decision: Decision) -> None:
    with _editing(output_dir) as table:
        table.append(decision)


def remove_decision(output_dir: Path, decision: Decision) -> None:
    """Remove its last line, if another window has not done so already."""
    with _editing(output_dir) as table:
        for line in [other.line for other in table.decisions() if other == decision][-1:]:
            del table.lines[line - 1]


@contextmanager
def _editing(output_dir: Path) -> Iterator["_Table"]:
    """The file is replaced whole, so neither a crash nor a build ever sees half a line."""
    path = output_dir / FILE
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        table = _Table(path)
        yield table
        content = "".join(f"{line}\n" for line in table.lines)
        write_bytes(path.resolve(), content.encode(), durable=True)


class _Table:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            text = read_text(path) if path.exists() else ""
        except UnicodeError:
            raise UserError(f"{path} is not UTF-8 text. Save it as that.") from None
        self.lines = text.removesuffix("\n").split("\n") if text else [_OPENING]
        if (found := _FORMAT.match(self.lines[0])) and int(found[1]) > VERSION:
            raise UserError(f"{path} is in format {found[1]}. Upgrade corpusmill to read it.")
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
        if not any(map(_is_row, self.lines)):
            self.lines.append(_line(_COLUMNS))
        self._header = next(n for n, line in enumerate(self.lines, 1) if _is_row(line))
        self._columns = [re.sub("[ -]", "_", name.lower()) for name in self._cells(self._header)]
        if missing := [name for name in _REQUIRED if name not in self._columns]:
            problem = f"the header lacks `{missing[0]}`; columns are separated by tabs"
            raise self._error(self._header, problem)

    def decisions(self) -> list[Decision]:
        numbers = range(self._header + 1, len(self.lines) + 1)
        return [self._decision(number) for number in numbers if _is_row(self.lines[number - 1])]

    def append(self, decision: Decision) -> None:
        if missing := [name for name in _COLUMNS if name not in self._columns]:
            self._columns += missing
            self.lines[self._header - 1] += f"\t{_line(missing)}"
        cells = [getattr(decision, name) if name in _COLUMNS else "" for name in self._columns]
        self.lines.append(_line(cells))

    def _decision(self, number: int) -> Decision:
        cells = self._cells(number)
        if any(cells[len(self._columns) :]):
            raise self._error(number, "it has more cells than the header has columns")
        row = dict.fromkeys(_COLUMNS, "") | dict(zip(self._columns, cells, strict=False))
        row["decision"] = row["decision"].lower()
        for name in ("text", "new_text"):
            row[name] = " ".join(written_words(row[name]))
        columns: dict[str, Any] = {name: row[name] for name in _COLUMNS}
        decision = Decision(**columns, line=number)
        if problem := problem_with(decision):
            raise self._error(number, problem)
        return decision

    def _cells(self, number: int) -> list[str]:
        try:
            cells = next(csv.reader([self.lines[number - 1]], delimiter="\t", strict=True))
        except csv.Error:
            problem = 'a cell that starts with " must end with one, and have those inside doubled'
            raise self._error(number, problem) from None
        return [formula_unescaped(cell.strip()) for cell in cells]

    def _error(self, number: int, problem: str) -> UserError:
        return UserError(f"{self._path}:{number}: {problem}. Mend the line.")


def problem_with(decision: Decision) -> str | None:
    if decision.decision not in KINDS:
        return f"the decision is {decision.decision!r}, and not keep, drop or retype"
    if decision.decision == "retype" and not (decision.new_text or decision.place):
        return "a retyped utterance needs some `new_text`; one without words can be dropped"
    if decision.decision != "retype" and decision.new_text:
        return f"it has `new_text`, but the decision is {decision.decision}, and not retype"
    place = _PLACE.fullmatch(decision.place)
    if decision.place and not (place and decision.text and 1 <= int(place[1]) <= int(place[2])):
        return "a segment needs its `text`, and a `place` such as `1 of 1`"
    return None


def _is_row(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", '"#'))


def _line(cells: list[str]) -> str:
    line = io.StringIO()
    one_line = (formula_escaped(" ".join(cell.splitlines())) for cell in cells)
    csv.writer(line, delimiter="\t", lineterminator="").writerow(one_line)
    return line.getvalue()
