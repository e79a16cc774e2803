"""What `speech.normalize` makes of a transcript's spans, so that the aligner can hear it."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, islice, product, takewhile
from operator import eq

import regex

from corpusmill.corpora.cleaning import matches
from corpusmill.normalize import LETTER_OR_DIGIT, composed, written_words
from corpusmill.records import Alternative, Choice
from corpusmill.speech.transcripts.numbers import Number, NumberSpeller

_MAX_READINGS = 64
_TOKEN = regex.compile(r"[\[<{].*[\]>}]")  # Such as <unk>, which nobody says.


def choices_in(
    text: str, replace: Sequence[tuple[str, str]], speller: NumberSpeller | None
) -> tuple[Choice, ...]:
    """Numbers are found after replacing, as in the text that is trained on."""
    written = " ".join(written_words(text))
    cells = _replaced(written, replace)
    heard, edges = "".join(cells), [0, *accumulate(map(len, cells))]
    numbers = list(speller.find(heard)) if speller else []
    if heard == written and not numbers:
        return ()
    is_changed = [cell != character for cell, character in zip(cells, written, strict=True)]
    for number in numbers:
        for place in _cells_of(number.start, number.end, edges):
            is_changed[place] = True
    choices, starts = [], [number.start for number in numbers]
    for start, end in _runs(is_changed):
        first, last = edges[start], edges[end]
        own = numbers[bisect_left(starts, first) : bisect_left(starts, last)]
        if own or _sounds_different(written[start:end], heard[first:last]):
            choices.append(Choice(start, end, tuple(_readings(heard, first, last, own))))
    return tuple(choices)


def _replaced(written: str, replace: Sequence[tuple[str, str]]) -> list[str]:
    """What becomes of each written character. A replacement goes to the first that it changes."""
    cells = list(written)
    if replace and not unicodedata.is_normalized("NFC", written):
        clusters = regex.findall(r"\X", written)
        cells = [c for one in clusters for c in (composed(one), *[""] * (len(one) - 1))]
    text = "".join(cells)
    for pattern, replacement in replace:
        if not (found := matches(text, pattern)):
            continue
        edges = [0, *accumulate(map(len, cells))]
        for match in reversed(found):
            start, end, new = _trimmed(match, match.expand(replacement))
            own = _cells_of(start, end, edges)
            before, after = cells[own[0]][: start - edges[own[0]]], cells[own[-1]]
            after = after[end - edges[own[-1]] :]
            cells[own.start : own.stop] = [before + new + after, *[""] * (len(own) - 1)]
        text = "".join(cells)
    return cells


def _trimmed(match: regex.Match[str], new: str) -> tuple[int, int, str]:
    """Without the whole words at either end that stay as they are."""
    old, words = match[0].split(" "), new.split(" ")
    most = min(len(old), len(words)) - 1
    head = min(most, sum(takewhile(bool, map(eq, old, words))))
    tail = min(most - head, sum(takewhile(bool, map(eq, old[::-1], words[::-1]))))
    start = match.start() + sum(len(word) + 1 for word in old[:head])
    end = match.end() - sum(len(word) + 1 for word in old[len(old) - tail :])
    return start, end, " ".join(words[head : len(words) - tail])


def _cells_of(start: int, end: int, edges: list[int]) -> range:
    """Those that hold these characters, or the one before an insertion."""
    last = max(0, bisect_left(edges, end) - 1)
    return range(min(bisect_left(edges, start + 1) - 1, last), last + 1)


def _runs(flags: list[bool]) -> Iterator[tuple[int, int]]:
    for is_set, run in groupby(range(len(flags)), flags.__getitem__):
        if is_set:
            places = list(run)
            yield places[0], places[-1] + 1


def _sounds_different(written: str, heard: str) -> bool:
    """What is only deleted from the training text is still in the audio."""
    old, new = (LETTER_OR_DIGIT.findall(composed(text).lower()) for text in (written, heard))
    return bool(new) and new != old and not _TOKEN.search(heard)


def _readings(heard: str, start: int, end: int, numbers: list[Number]) -> Iterator[Alternative]:
    for picks in islice(product(*(number.readings for number in numbers)), _MAX_READINGS):
        text, reached, cost, spelled = "", start, 0.0, []
        for number, pick in zip(numbers, picks, strict=True):
            text += heard[reached : number.start] + pick
            reached, cost = number.end, cost + number.readings[pick]
            spelled.append((heard[number.start : number.end], pick))
        yield Alternative(text + heard[reached:end], None, cost, tuple(spelled))
