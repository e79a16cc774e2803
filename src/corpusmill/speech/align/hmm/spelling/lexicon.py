"""Pronunciation dictionaries, in the layouts of CMUdict, MFA and Kaldi, or from a spreadsheet."""

import logging
from itertools import dropwhile, islice, product
from pathlib import Path
from typing import NamedTuple

import regex

from corpusmill.corpora.readers.cells import split_quoted
from corpusmill.errors import UserError
from corpusmill.formats.plain_text import read_text
from corpusmill.normalize import caseless
from corpusmill.wording import first_few

log = logging.getLogger(__name__)

Lexicon = dict[str, list[list[str]]]
"""Each word, without its case, with its variants as lists of phones."""

_COMMENT = regex.compile(r"^\s*;;;.*|\s#\s.*|^#\s*$|^[\s,;\x1a]+$|^sep=.$|^```\w*$")
_VARIANT_NUMBER = regex.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = regex.compile(r"\d*[.,]\d+(e-?\d+)?|1|\de-\d+", regex.IGNORECASE)
_WORD_HEADING = regex.compile(r"(?i)(word|headword|entry|orthography|grapheme|spelling|token)s?")
_PHONES_HEADING = regex.compile(r"(?i)(pronunciation|phone|phoneme|transcription|ipa)s?")
_MARK_AFTER_LETTER = regex.compile(r"(?<=\p{L})[,;]")
_MAX_TITLE_LINES = 10
_LAYOUT = "A line holds a word and then its phones, with spaces or tabs between."


class _Lexeme(NamedTuple):
    line: int
    word: str
    cells: list[str]
    """What follows the word."""

    @property
    def phones(self) -> list[str]:
        return list(dropwhile(_PROBABILITY.fullmatch, " ".join(self.cells).split()))


def read_lexicon(path: Path) -> Lexicon:
    """Read lines of a word, any probabilities, and its phones."""
    lines = read_lines(path, "lexicon")
    if (entries := _by_header(lines)) is None:
        delimiter = delimiter_of(list(lines.values()))
        entries = [_Lexeme(number, *_split(line, delimiter)) for number, line in lines.items()]
    _check(entries, path)
    lexicon: Lexicon = {}
    for entry in entries:
        variants = lexicon.setdefault(caseless(_VARIANT_NUMBER.sub("", entry.word)), [])
        if (phones := entry.phones) not in variants:
            variants.append(phones)
    if phrases := [word for word in lexicon if " " in word]:
        log.warning(
            "Words are looked up one at a time, so the phrases in %s are not used: %s.",
            *(path.name, first_few(phrases)),
        )
    return lexicon


def read_lines(path: Path, kind: str) -> dict[int, str]:
    """By number, without comments."""
    try:
        lines = read_text(path).split("\n")
    except OSError as error:
        raise UserError(f"Cannot read the {kind} {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"The {kind} {path} is not UTF-8 ({error}). Save it as UTF-8.") from error
    if "\0" in lines[0]:
        raise UserError(f"The {kind} {path} is not UTF-8. Save it as UTF-8.")
    stripped = (_COMMENT.sub("", line).rstrip() for line in lines)
    return {number: line for number, line in enumerate(stripped, 1) if line}


def _by_header(lines: dict[int, str]) -> list[_Lexeme] | None:
    """The entries of a table whose header names the two columns. A title may stand above it."""
    for (start, line), delimiter in product(islice(lines.items(), _MAX_TITLE_LINES), "\t,;"):
        names = cells_of(line, delimiter)
        words = [n for n, name in enumerate(names) if _WORD_HEADING.fullmatch(name)]
        phones = [n for n, name in enumerate(names) if _PHONES_HEADING.fullmatch(name)]
        if words and phones:
            rows = ((n, cells_of(text, delimiter)) for n, text in lines.items() if n > start)
            end = phones[0] + 1 if any(names[phones[0] + 1 :]) else None  # Or a phone to a cell.
            return [
                _Lexeme(number, "".join(cells[words[0] : words[0] + 1]), cells[phones[0] : end])
                for number, cells in rows
            ]
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    cells = (split_quoted(line, delimiter) if '"' in line else None) or line.split(delimiter)
    return [cell.strip() for cell in cells]


def delimiter_of(lines: list[str]) -> str:
    """A comma or a semicolon if one follows the first word of most lines; otherwise a tab."""
    firsts = [line.split()[0][1:] for line in lines if "\t" not in line]
    common = (mark for mark in ",;" if 2 * sum(mark in first for first in firsts) > len(lines))
    return next(common, "\t")


def _split(line: str, delimiter: str) -> tuple[str, list[str]]:
    """A line's word and its other cells. The word may hold spaces if a delimiter ends it."""
    first, *cells = cells_of(line.strip(), delimiter)
    if not first or not cells:
        first, *cells = line.split(None, 1)
    word, *others = first.split()
    return " ".join([word, *(part for part in others if not _PROBABILITY.fullmatch(part))]), cells


def _check(entries: list[_Lexeme], path: Path) -> None:
    if not entries:
        raise UserError(f"The lexicon {path} has no words.")
    known = {phone for entry in entries for phone in entry.phones}
    for entry in entries:
        *head, tail = _MARK_AFTER_LETTER.split(entry.word)
        sizes = [len(c.split()) for c in entry.cells if c and not _PROBABILITY.fullmatch(c)]
        if not entry.phones:
            problem = "has no phones"
        elif head and tail in known:
            problem = "joins a word and its first phone"
        elif len(sizes) > 1 and sizes[0] > 1:
            problem = "has another column after its phones"
        else:
            continue
        raise UserError(f"{path}:{entry.line}: {entry.word!r} {problem}. {_LAYOUT}")
