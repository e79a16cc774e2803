"""Sentences as one flat array of caseless letters, for the loops that compare and score them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from corpusmill.formats.arrays import Ints, offsets_of

SPACE = 32
DIGIT = 1 << 21
"""Added to the code of a numeral. It lies above all of Unicode."""

_LINE_END = 10
_APOSTROPHE = 0x2BC  # Unicode calls it a letter, but people type it for the punctuation mark.


@dataclass(frozen=True)
class Letters:
    codes: Ints
    """Each sentence's words, with one `SPACE` after each. Punctuation is left out."""
    offsets: Ints
    """Where each sentence starts, then where the last ends."""

    @classmethod
    def of(cls, sentences: Sequence[str]) -> Self:
        # Capitals merge ı with i, as `caseless` does.
        text = "\n".join([*sentences, ""]).casefold().replace("i\u0307", "i").upper()
        codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
        present = np.flatnonzero(np.bincount(codes))
        table = np.zeros(codes.max(initial=0) + 1, np.uint32)
        table[present] = [*map(_kept_code, present.tolist())]
        mapped = table[codes]
        codes, mapped = codes[mapped > 0], mapped[mapped > 0]
        is_kept = mapped != SPACE
        is_kept[1:] |= is_kept[:-1].copy()
        ends = offsets_of(is_kept)[1:][codes == _LINE_END]
        return cls(mapped[is_kept], np.append(0, ends))


def _kept_code(code: int) -> int:
    """0 leaves it out."""
    category = unicodedata.category(chr(code))[0]
    if chr(code).isspace():
        return SPACE
    if category == "N":
        return code + DIGIT
    return code if category in "LM" and code != _APOSTROPHE else 0
