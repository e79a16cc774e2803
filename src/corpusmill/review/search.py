"""Finding words and phrases in every transcript at once."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
import regex

from corpusmill.formats.arrays import Ints, offsets_of, take_rows
from corpusmill.normalize import UNSPACED, caseless
from corpusmill.report.direction import NOTE

# In a script without spaces, each character is a term, so that a phrase is found inside a clause.
_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}*])"
_TERM = regex.compile(rf"{UNSPACED}|{_LETTER}+")
# Arabic and Hebrew are typed without their vowel marks.
_VOWEL_MARKS = regex.compile(r"(?=\p{Mn})[\u0591-\u06ff]|\u0640")
_OPENS_NOTE = re.compile(r"[\[<{(]")


class Hits(NamedTuple):
    """Words `firsts` up to `ends` of each of `rows`. An empty span stands for the whole row.

    One that ends after its row's last word goes on in the next segment.
    """

    rows: Ints
    firsts: Ints
    ends: Ints

    def take(self, chosen: np.ndarray) -> "Hits":
        return Hits(*(column[chosen] for column in self))


def whole(rows: Ints) -> Hits:
    return Hits(rows, np.zeros_like(rows), np.zeros_like(rows))


class WordIndex:
    """All the texts as one array of terms: words without their case and punctuation."""

    def __init__(self, texts: Iterable[str], utterances: Ints | None = None) -> None:
        """A phrase may run on from one text to the next, if `utterances` has them as one."""
        written: dict[str, int] = defaultdict(count().__next__)
        words: list[int] = []
        starts, notes = [], list[int]()
        for text in texts:
            starts.append(len(words))
            for note in NOTE.finditer(text) if _OPENS_NOTE.search(text) else ():
                first = len(words) + len(text[: note.start() + 1].split()) - 1
                notes += range(first, first + len(note[0].split()))
            words += map(written.__getitem__, text.split())
        self._row_starts = np.array(starts, int)
        numbers: dict[str, int] = defaultdict(count().__next__)
        terms = [[numbers[term] for term in _terms(word.replace("*", " "))] for word in written]
        lengths, types = np.array([*map(len, terms)], int), np.array(words, np.int32)
        flat = np.array([number for row in terms for number in row], np.int32)
        self._numbers = dict(numbers)
        self._terms = take_rows(flat, lengths, types)
        self._term_offsets = offsets_of(lengths[types])
        self._is_note = np.repeat(np.isin(np.arange(len(words)), notes), lengths[types])
        self._utterances = np.arange(len(starts)) if utterances is None else utterances

    def find(self, phrase: str) -> Hits:
        """`*` stands for any letters of a word. A note such as `[laughs]` breaks no phrase."""
        if not (terms := _terms(phrase)):
            return whole(np.zeros(0, int))
        starts = lasts = np.flatnonzero(self._matching(terms[0])[self._terms])
        for flags in map(self._matching, terms[1:]):
            lasts = lasts + 1
            while True:
                fits = flags[self._terms.take(lasts, mode="clip")] & (lasts < len(self._terms))
                skips = self._is_note.take(lasts, mode="clip") & ~fits & (lasts < len(self._terms))
                if not skips.any():
                    break
                lasts += skips
            starts, lasts = starts[fits], lasts[fits]
        first, last = (_holding(self._term_offsets, places) for places in (starts, lasts))
        rows = _holding(self._row_starts, first)
        hits = Hits(rows, first - self._row_starts[rows], last + 1 - self._row_starts[rows])
        is_new = np.diff(first, prepend=-1) > 0  # One written word may hold a term twice.
        is_in_one = self._utterances[rows] == self._utterances[_holding(self._row_starts, last)]
        return hits.take(is_new & is_in_one)

    def _matching(self, term: str) -> np.ndarray:
        """A flag for each term of the index."""
        flags = np.zeros(len(self._numbers), bool)
        if "*" in term:
            # Atomic groups keep a pattern of many stars from backtracking.
            opening, *middle, ending = map(re.escape, term.split("*"))
            pattern = re.compile(opening + "".join(f"(?>.*?{m})" for m in middle) + f".*{ending}")
            flags[:] = [bool(pattern.fullmatch(known)) for known in self._numbers]
        elif term in self._numbers:
            flags[self._numbers[term]] = True
        return flags


def _terms(text: str) -> list[str]:
    if text.isascii() and text.isalnum():  # The quick way, for most words.
        return [text.lower()]
    return list(_TERM.findall(_VOWEL_MARKS.sub("", caseless(text))))


def _holding(starts: Ints, places: Ints) -> Ints:
    return np.searchsorted(starts, places, "right") - 1
