"""A table of spellings and their sounds, as field linguists keep one for an orthography."""

import logging
import unicodedata
from pathlib import Path

import regex

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.spelling.lexicon import cells_of, delimiter_of, read_lines

log = logging.getLogger(__name__)

Graphemes = dict[str, list[str]]
"""Each spelling, in NFC, with its sounds."""

MAX_LETTERS = 8
_HEADING = regex.compile(r"(?i)(grapheme|letter|spelling|orthography|character)s?")
_SILENT = {"-", "∅", "null"}
_LAYOUT = "A line holds a spelling and then its sound, such as `ng ŋ`."


def read_graphemes(path: Path) -> Graphemes:
    """A spelling with no sound beside it stands for itself. Lines that open with `#` are notes."""
    lines = {
        n: line for n, line in read_lines(path, "table of graphemes").items() if line[0] != "#"
    }
    delimiter = delimiter_of(list(lines.values()))
    rows = [(number, _row(line, delimiter)) for number, line in lines.items()]
    headings = [number for number, row in rows if _HEADING.fullmatch(row[0])]
    table: Graphemes = {}
    for number, (spelling, *sounds) in rows:
        if headings and number <= headings[0]:
            continue
        if not 0 < len(spelling) <= MAX_LETTERS or any(len(s) > MAX_LETTERS for s in sounds):
            raise UserError(f"{path}:{number}: {lines[number]!r} is no entry. {_LAYOUT}")
        sounds = [sound for sound in sounds or [spelling] if sound.lower() not in _SILENT]
        if table.setdefault(spelling, sounds) != sounds:
            log.warning("%s:%d gives %r another sound. The first is used.", path, number, spelling)
    if not table:
        raise UserError(f"The table of graphemes {path} is empty. {_LAYOUT}")
    return table


def _row(line: str, delimiter: str) -> list[str]:
    """The spelling and its sounds. A table's later columns are for people."""
    cells = cells_of(unicodedata.normalize("NFC", line.strip()), delimiter)
    spelling, *sounds = [cells[0], *cells[1].split()] if len(cells) > 1 else cells[0].split()
    return [spelling, *(sound.strip("/[]") or sound for sound in sounds)]
