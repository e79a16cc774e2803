"""Which way mixed text runs. A browser goes by the first letter, which may be a note's."""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate, groupby, pairwise, starmap
from typing import Literal

import regex

Direction = Literal["ltr", "rtl"]

NOTE = regex.compile(r"\[[^\]]*\]|<[^>]*>|\{[^}]*\}|\([^)]*\)")
_STRONG: dict[str, Direction] = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def direction_of(text: str) -> Direction:
    """That of most of the words outside brackets. A name such as `New York City` counts once.

    Latin words are far commoner in Arabic than the reverse, so a tie runs right to left, and
    words of that direction count double if the text opens with one.
    """
    words = _directed(NOTE.sub(" ", text).split()) or _directed(text.split())
    rtl = sum(_of_word(word) == "rtl" for word in words)
    ltr = len(words) - rtl - sum(a.istitle() and b.istitle() for a, b in pairwise(words))
    return "rtl" if rtl and rtl * (1 + (_of_word(words[0]) == "rtl")) >= ltr else "ltr"


def by_note(words: list[str]) -> list[range]:
    """The numbers of the words, singly, but with those of one note together."""
    text = " ".join(words)
    inside = {at for note in NOTE.finditer(text) for at in range(*note.span())}
    spaces = enumerate(accumulate(len(word) + 1 for word in words), 1)
    return [*starmap(range, pairwise([0, *(n for n, end in spaces if end - 1 not in inside)]))]


def runs(words: list[str], base: Direction) -> list[tuple[Direction, int]]:
    """The direction and length of each run of words, for words that are drawn as boxes.

    As in Unicode's algorithm, a number follows the word before it, and a mark takes the direction
    that both its neighbours have, or else the base. A note stands as a mark does, and has its own
    direction inside.
    """
    groups = [" ".join(words[n] for n in group) for group in by_note(words)]
    outside = [NOTE.sub("", group) for group in groups]
    own: list[Direction | None] = []
    for word, before in zip(outside, _carried(map(_of_word, outside), base), strict=True):
        own.append(before if any(map(str.isalnum, word)) else None)
    sides = zip(_carried(own, base), reversed(_carried(reversed(own), base)), strict=True)
    keys: list[tuple[Direction, int | None]] = []
    for group, text, (left, right) in zip(by_note(words), groups, sides, strict=True):
        around = left if left == right else base
        inside = _of_word(text) or around
        keys += [(inside, None if inside == around else group.start)] * len(group)
    return [(direction, len(list(run))) for (direction, _), run in groupby(keys)]


def _of_word(word: str) -> Direction | None:
    return next(filter(None, (_STRONG.get(unicodedata.bidirectional(c)) for c in word)), None)


def _directed(words: list[str]) -> list[str]:
    return list(filter(_of_word, words))


def _carried(directions: Iterable[Direction | None], last: Direction) -> list[Direction]:
    return [last := direction or last for direction in directions]
