"""Tables that a person may open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@")
_MAX_CELL_CHARACTERS = 10_000


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(columns)
        table.writerows(map(_cell, row) for row in rows)


def formula_escaped(text: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def formula_unescaped(cell: str) -> str:
    return cell.removeprefix("'") if cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell


def _cell(text: str) -> str:
    """Keep a record to one line."""
    line = " ".join(text.replace("\t", " ").splitlines())
    if len(line) > _MAX_CELL_CHARACTERS:
        line = f"{line[:_MAX_CELL_CHARACTERS]}…"
    return formula_escaped(line)
