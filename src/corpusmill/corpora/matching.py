"""Pairing the words of two versions of one text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Indel, Levenshtein

from corpusmill.normalize import caseless, written_words
from corpusmill.records import Voices

_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}#]")
_FEW_EDITS, _MOST_CELLS = 64, 10**8

Block = tuple[range, range]


def spelling(word: str) -> str:
    """Without case or punctuation."""
    return _PUNCTUATION.sub("", caseless(word)) or word


def compare_words(ours: Iterable[str], theirs: Iterable[str]) -> tuple[dict[int, int], list[Block]]:
    """The number of each of our words among theirs, and the runs in which the two differ."""
    return compare([*map(spelling, ours)], [*map(spelling, theirs)])


def compare(ours: Sequence[str], theirs: Sequence[str]) -> tuple[dict[int, int], list[Block]]:
    if ours == theirs:
        return {number: number for number in range(len(ours))}, []
    numbers: dict[str, int] = {}
    ids = [[numbers.setdefault(word, len(numbers)) for word in side] for side in (ours, theirs)]
    pairs = dict(_matches(*ids))
    edges = [(-1, -1), *pairs.items(), (len(ours), len(theirs))]
    blocks = ((range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in pairwise(edges))
    return pairs, [block for block in blocks if any(block)]


def _matches(ours: list[int], theirs: list[int]) -> Iterator[tuple[int, int]]:
    """The fewest edits are quick to find where they are few, but may replace words that match."""
    i = j = 0
    for a, b, size in Levenshtein.editops(ours, theirs, score_hint=_FEW_EDITS).as_matching_blocks():
        if 1 < (a - i) * (b - j) <= _MOST_CELLS:
            for one in Indel.editops(ours[i:a], theirs[j:b]).as_matching_blocks():
                yield from ((i + one.a + n, j + one.b + n) for n in range(one.size))
        yield from ((a + n, b + n) for n in range(size))
        i, j = a + size, b + size


def voices_after_edit(voices: Voices, old_text: str, new_text: str) -> Voices:
    """Where each voice starts in a transcript that has been retyped."""
    if not voices:
        return ()
    pairs, differences = compare_words(written_words(old_text), written_words(new_text))
    for old, new in differences:
        pairs |= {word: min(new.start + n, new.stop) for n, word in enumerate(old)}
    return tuple((pairs[word] if word else 0, name) for word, name in voices if word in pairs)
