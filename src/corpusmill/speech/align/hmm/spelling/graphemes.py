"""A table of spellings and their sounds, as field linguists keep one for an orthography."""

import logging
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import regex

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.spelling.lexicon import cells_of, delimiter_of, read_lines

log = logging.getLogger(__name__)

Graphemes = dict[str, list[str]]
"""Each spelling, in NFC, with its sounds."""

MAX_LETTERS = 8
_HEADINGS = (
    regex.compile(r"(?i)(grapheme|letter|spelling|orthography|character)s?"),
    regex.compile(r"(?i)(ipa|phone|phoneme|sound|pronunciation)s?(\W.*)?"),
)
_SILENT = {"-", "∅", "null"}
_LAYOUT = "A line holds a spelling and then its sound, such as `ng ŋ`."


def read_graphemes(path: Path) -> Graphemes:
    """A spelling with no sound beside it stands for itself. Lines that open with `#` are notes."""
    lines = {
        n: line for n, line in read_lines(path, "table of graphemes").items() if line[0] != "#"
    }
    delimiter = delimiter_of(list(lines.values()))
    table: Graphemes = {}
    for number, (spelling, *sounds) in _rows(lines, delimiter):
        if not 0 < len(spelling) <= MAX_LETTERS or any(len(s) > MAX_LETTERS for s in sounds):
            raise UserError(f"{path}:{number}: {lines[number]!r} is no entry. {_LAYOUT}")
        sounds = [sound for sound in sounds or [spelling] if sound.lower() not in _SILENT]
        if table.setdefault(spelling, sounds) != sounds:
            log.warning("%s:%d gives %r another sound. The first is used.", path, number, spelling)
    if not table:
        raise UserError(f"The table of graphemes {path} is empty. {_LAYOUT}")
    return table


def _rows(lines: dict[int, str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each spelling and its sounds. A header names their columns, and others are for people."""
    start, columns, width = 0, (0, 1), 2
    for number, line in lines.items():
        names = _cells(line, delimiter, 0)
        spellings, sounds = ([n for n, c in enumerate(names) if p.fullmatch(c)] for p in _HEADINGS)
        if spellings and (sounds or not any(names[: spellings[0]])):
            start, columns, width = (
                number,
                (spellings[0], [*sounds, spellings[0] + 1][0]),
                len(names),
            )
            break
    for number in (number for number in lines if number > start):
        cells = _cells(lines[number] if start else lines[number].strip(), delimiter, max(2, width))
        spelling, said = ("".join(cells[n : n + 1]) for n in columns)
        yield number, [spelling, *(sound.strip("/[]") or sound for sound in said.split())]


def _cells(line: str, delimiter: str, most: int) -> list[str]:
    """Where only spaces part them, the last may hold several sounds."""
    cells = cells_of(unicodedata.normalize("NFC", line), delimiter)
    return cells if len(cells) > 1 else cells[0].split(maxsplit=most - 1)
