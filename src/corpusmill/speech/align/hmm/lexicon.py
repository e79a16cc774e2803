"""Pronunciation dictionaries, in the layouts of CMUdict, MFA and Kaldi, or from a spreadsheet."""

import logging
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import regex

from corpusmill.corpora.readers.cells import split_quoted
from corpusmill.errors import UserError
from corpusmill.normalize import caseless

log = logging.getLogger(__name__)

Lexicon = dict[str, list[list[str]]]
"""Each word, without its case, with its variants as lists of phones."""

_COMMENT = regex.compile(r"^\s*;;;.*|\s#\s.*|^#\s*$|^[\s,;\x1a]+$|^sep=.$")
_VARIANT_NUMBER = regex.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = regex.compile(r"\d*[.,]\d+(e-?\d+)?|1|\de-\d+", regex.IGNORECASE)
_HEADER = regex.compile(
    r"(word|headword|entry|orthography|grapheme|spelling|token)s? (.* )?"
    r"(pronunciation|phone|phoneme|transcription|ipa)s?( .*)?",
    regex.IGNORECASE,
)
_MAX_TITLE_LINES = 5
_LAYOUT = "A line holds a word and then its phones, with spaces or tabs between."


class _Entry(NamedTuple):
    line: int
    word: str
    phones: list[str]


def read_lexicon(path: Path) -> Lexicon:
    """Read lines of a word, any probabilities, and its phones."""
    lines = _read_lines(path)
    delimiter = _delimiter(list(lines.values()))
    entries = [_Entry(number, *_split(line, delimiter)) for number, line in lines.items()]
    top = enumerate(entries[:_MAX_TITLE_LINES], 1)
    header = next((n for n, e in top if _HEADER.fullmatch(" ".join([e.word, *e.phones]))), 0)
    entries = entries[header:]
    _check(entries, path)
    lexicon: Lexicon = {}
    for _, word, phones in entries:
        variants = lexicon.setdefault(caseless(_VARIANT_NUMBER.sub("", word)), [])
        if phones not in variants:
            variants.append(phones)
    if phrases := [word for word in lexicon if " " in word]:
        log.warning(
            "%s has %d entries of several words, such as %r. Words are looked up one at a time, "
            "so these are not used.",
            *(path, len(phrases), phrases[0]),
        )
    return lexicon


def _read_lines(path: Path) -> dict[int, str]:
    """By number, without comments."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise UserError(f"Cannot read the lexicon {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"The lexicon {path} is not UTF-8 ({error}). Save it as UTF-8.") from error
    if "\0" in lines[0]:
        raise UserError(f"The lexicon {path} is not UTF-8. Save it as UTF-8.")
    stripped = (_COMMENT.sub("", line).strip() for line in lines)
    return {number: line for number, line in enumerate(stripped, 1) if line}


def _delimiter(lines: list[str]) -> str:
    """A comma or a semicolon if one follows the first word of most lines; otherwise a tab."""
    firsts = [line.split()[0][1:] for line in lines if "\t" not in line]
    common = (mark for mark in ",;" if 2 * sum(mark in first for first in firsts) > len(lines))
    return next(common, "\t")


def _split(line: str, delimiter: str) -> tuple[str, list[str]]:
    """A line's word and phones. The word may hold spaces if a delimiter ends it."""
    cells = (split_quoted(line, delimiter) if '"' in line else None) or line.split(delimiter)
    if delimiter not in line or len(cells) < 2 or not cells[0].strip():
        cells = line.split()
    first, *others = cells[0].split()
    word = " ".join([first, *(part for part in others if not _PROBABILITY.fullmatch(part))])
    return word, list(dropwhile(_PROBABILITY.fullmatch, " ".join(cells[1:]).split()))


def _check(entries: list[_Entry], path: Path) -> None:
    if not entries:
        raise UserError(f"The lexicon {path} has no words.")
    known = {phone for entry in entries for phone in entry.phones}
    for line, word, phones in entries:
        if not phones:
            raise UserError(f"{path}:{line}: {word!r} has no phones. {_LAYOUT}")
        *head, tail = regex.split(r"(?<=\p{L})[,;]", word)
        if head and tail in known:
            raise UserError(f"{path}:{line}: {word!r} joins a word and its first phone. {_LAYOUT}")
