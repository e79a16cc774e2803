"""Splitting a table's lines into cells, when a quotation mark may be quoting or may be text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from corpusmill.corpora.files.lines import Line
from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.records import Rejection

_MAX_LINES_IN_A_ROW = 1000
_RESAVED = re.compile(r'"[^"]*(?:""[^"]*)+"')


def split_quoted(text: str, delimiter: str) -> list[str] | None:
    """One row's cells as a spreadsheet quotes them, or None if the quotes do not fit that."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        return next(csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def read_rows(
    lines: Iterable[Line], delimiter: str, width: int, *, quoting: bool
) -> Iterator[tuple[int, list[str] | Rejection]]:
    """Each row with its first line's number. A stray quotation mark never swallows other rows.

    Without `quoting`, quotation marks are text, except where only a spreadsheet would put them.
    """
    lines = iter(lines)
    ahead = deque(islice(lines, _MAX_LINES_IN_A_ROW))
    while ahead:
        number, line = ahead.popleft()
        if isinstance(line, Rejection):
            yield number, line
        elif '"' not in line:
            yield number, line.split(delimiter)
        else:
            cells = split_quoted(line, delimiter) if quoting else None
            cells = cells or _continued(line, ahead, delimiter, width)
            yield number, cells or list(map(_unquoted_if_resaved, line.split(delimiter)))
        ahead.extend(islice(lines, _MAX_LINES_IN_A_ROW - len(ahead)))


def _unquoted_if_resaved(cell: str) -> str:
    """A quoted cell whose inner quotation marks are all doubled was saved by a spreadsheet."""
    return cell[1:-1].replace('""', '"') if _RESAVED.fullmatch(cell) else cell


def _continued(line: str, ahead: deque[Line], delimiter: str, width: int) -> list[str] | None:
    """The row that a cell with line breaks makes of this line and some that follow."""
    text = line
    is_whole = line.count(delimiter) >= width - 1 or _names_audio(line, delimiter)
    for count, (_, following) in enumerate(ahead, 1):
        if text.count('"') % 2 == 0 or not isinstance(following, str):
            break
        if is_whole and _looks_like_row(following, delimiter, width):
            break
        text += f"\n{following}"
        if '"' in following and (cells := split_quoted(text, delimiter)):
            for _ in range(count):
                ahead.popleft()
            return cells
    return None


def _looks_like_row(line: str, delimiter: str, width: int) -> bool:
    """Prose has commas and semicolons too, but with a space after each."""
    delimiters = line.count(delimiter) - line.count(f"{delimiter} ")
    return delimiters >= width - 1 or _names_audio(line, delimiter)


def _names_audio(line: str, delimiter: str) -> bool:
    return any(cell.strip(' "').lower().endswith(AUDIO_SUFFIXES) for cell in line.split(delimiter))
