"""Splitting a paragraph into sentences, in any script and with no model."""

import re

_CLOSERS = r"""["'»›)\]」』）]*"""
_END = re.compile(rf"[.!?…؟۔।॥።፧։။។]{_CLOSERS} |[。！？]+{_CLOSERS} ?")
_OPENERS = "\"'«‹([「『（《¿¡-–— "
_TITLES = frozenset(
    {"capt", "col", "dott", "fig", "gen", "gov", "hon", "mme", "mlle", "prof", "rev", "sra", "doç"}
)
_VOWELS = frozenset("aeiouy")


def split_sentences(paragraph: str) -> list[str]:
    """Split normalised text. Where a full stop might mark an abbreviation, the text stays whole."""
    sentences, start = [], 0
    for end in _END.finditer(paragraph):
        following = paragraph[end.end() : end.end() + 4].lstrip(_OPENERS)[:1]
        if not following.isalnum() or following.islower():
            continue
        if end[0] == ". ":
            word = paragraph[max(0, end.start() - 8) : end.start()].rpartition(" ")[2]
            if following.isdigit() or is_abbreviation(word.lstrip(_OPENERS)):
                continue
        sentences.append(paragraph[start : end.end()].rstrip())
        start = end.end()
    return [*sentences, paragraph[start:]]


def is_abbreviation(word: str) -> bool:
    """An initial, an ordinal such as the German `3.`, `e.g.`, `Mrs.` or a title."""
    if word.isdigit():
        return len(word) <= 2
    if word.endswith("."):
        return False
    last = word.rpartition(".")[2]
    lower = word.lower()
    return (
        (len(last) == 1 and (last.isupper() or last != word))
        or (word.isascii() and word.isalpha() and _VOWELS.isdisjoint(lower))
        or lower in _TITLES
    )
