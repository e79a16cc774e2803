"""corrections/decisions.tsv: what a person decided about utterances, a line each, oldest first.

People edit the file too, so a line that we did not write is never rewritten.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpusmill.errors import UserError
from corpusmill.files import write_bytes
from corpusmill.formats.decisions import FILE, Decision, problem_with
from corpusmill.formats.plain_text import read_text
from corpusmill.formats.spreadsheets import formula_escaped, formula_unescaped
from corpusmill.normalize import written_words

VERSION = 1
_OPENING = f"# corpusmill decisions, format {VERSION}"
_FORMAT = re.compile(r'"?# corpusmill decisions, format (\d+)')
_MAX_CELL_CHARACTERS = 10_000_000
_COLUMNS = [column.name for column in fields(Decision) if column.compare]
_REQUIRED = [column.name for column in fields(Decision) if column.default is MISSING]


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


def _is_row(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", '"#'))


def _line(cells: list[str]) -> str:
    line = io.StringIO()
    one_line = (formula_escaped(" ".join(cell.splitlines())) for cell in cells)
    csv.writer(line, delimiter="\t", lineterminator="").writerow(one_line)
    return line.getvalue()
