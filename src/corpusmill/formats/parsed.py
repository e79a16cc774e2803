"""KinyaBERT's parsed text.

A line is a sentence, and a blank line ends a document. Words are joined by "; ", and each is
`PROBABILITY/SCORE/TAG:STEM[*STEM...][,SLOT:AFFIX]...`, with ids for names.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.analyses import Analyses, AnalysesBuilder
from corpusmill.formats.arrays import split_rows

T = TypeVar("T")

_ID = r"[0-9]{1,7}"
_MORPHEMES = re.compile(rf"({_ID}):((?:{_ID}(?:\*{_ID})*)?)((?:,{_ID}:{_ID})*)")
_QUOTED_CHARACTERS = 60


class MalformedLine(ValueError):
    pass


class ParsedReader:
    """Gathers lines as `Analyses`, decoding each distinct number and analysis once."""

    def __init__(self) -> None:
        self.builder = AnalysesBuilder(numbered=True)
        self._number = _Memo(float).__getitem__
        self._type = _Memo(self._add_type).__getitem__

    def add_line(self, line: str) -> None:
        """Add a whole line, or raise `MalformedLine` and add none of it."""
        if not (line := line.strip()):
            self.builder.end_document()
            return
        try:
            self.builder.add_sentence(*self._decode(line))
        except ValueError:
            raise MalformedLine(self._explain(line)) from None

    def _decode(self, words: str) -> tuple[list[int], list[float], list[float]]:
        fields = words.replace(";", "/").split("/")
        if len(fields) != 3 * (words.count(";") + 1):
            raise ValueError("a word does not have three fields")
        return (
            list(map(self._type, fields[2::3])),
            list(map(self._number, fields[0::3])),
            list(map(self._number, fields[1::3])),
        )

    def _add_type(self, field: str) -> int:
        if not (match := _MORPHEMES.fullmatch(field.strip())):
            raise ValueError("not a tag, stems and affixes")
        tag, stems, affixes = match.groups()
        pairs = affixes.replace(":", ",").split(",")
        return self.builder.add_type(tag, stems.split("*"), pairs[1::2], pairs[2::2])

    def _explain(self, line: str) -> str:
        number, word = next(
            (number, word) for number, word in enumerate(line.split(";"), 1) if self._fails(word)
        )
        quoted = word.strip()[:_QUOTED_CHARACTERS]
        return f"word {number} is {quoted!r}, not PROBABILITY/SCORE/TAG:STEM[,SLOT:AFFIX]..."

    def _fails(self, word: str) -> bool:
        try:
            self._decode(word)
        except ValueError:
            return True
        return False


def format_types(text: Analyses, ids: Mapping[str, list[str]]) -> list[str]:
    """The last field of each type. `ids` has the id of each name in `text.names`."""
    tags, stems, slots, affixes = (
        [ids[kind][index] for index in getattr(text, kind).tolist()]
        for kind in ("tags", "stems", "slots", "affixes")
    )
    pairs = [f",{slot}:{affix}" for slot, affix in zip(slots, affixes, strict=True)]
    rows = split_rows(stems, text.stem_lengths), split_rows(pairs, text.affix_lengths)
    return [f"{t}:{'*'.join(s)}{''.join(p)}" for t, s, p in zip(tags, *rows, strict=True)]


def format_numbers(values: NDArray[np.floating]) -> Iterator[str]:
    """To three significant digits."""
    distinct, indexes = np.unique(values, return_inverse=True)
    texts = [f"{value:.3g}" for value in distinct.tolist()]
    return map(texts.__getitem__, indexes.tolist())


class _Memo(dict[str, T], Generic[T]):
    """A function's results. Looking one up is much faster than a call through `functools.cache`."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, key: str) -> T:
        self[key] = value = self._function(key)
        return value
