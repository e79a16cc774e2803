"""KinyaBERT's parsed text.

A line is a sentence, and a blank line ends a document. Words are joined by "; ", and each is
`PROBABILITY/SCORE/TAG:STEM[*STEM...][,SLOT:AFFIX]...`, with ids for names.
"""

import re
from collections.abc import Iterator, Mapping
from typing import IO

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import narrow, offsets_of, split_rows
from corpusmill.formats.text.analyses import Analyses, TypeList
from corpusmill.formats.text.fields import INVALID, FieldIndex, split_fields

_ID = r"[0-9]{1,7}"
_MORPHEMES = re.compile(rf"({_ID}):((?:{_ID}(?:\*{_ID})*)?)((?:,{_ID}:{_ID})*)")
_BLOCK_CHARACTERS = 1 << 18  # Small enough to stay in the processor's cache between passes.
_QUOTED_CHARACTERS = 60


def blocks_of_lines(file: IO[str]) -> Iterator[str]:
    """A file's text in pieces for `ParsedReader`."""
    while block := file.read(_BLOCK_CHARACTERS) + file.readline():
        yield block.replace("\ufeff", "")


class ParsedReader:
    """Gathers lines as `Analyses`, a block at a time."""

    def __init__(self) -> None:
        self._types = TypeList()
        self._numbers: list[float] = []
        numbers = FieldIndex(self._add_number)
        self._indexes = numbers, numbers, FieldIndex(self._add_type)
        self._columns = [narrow(np.zeros((3, 0)))]
        self._sentence_lengths: list[int] = []
        self._document_ends = {0}

    def add_lines(self, block: str, first_line: int) -> tuple[int, dict[int, str]]:
        """Add the valid lines. Return the next line's number, and the fault of each invalid one."""
        content = block.removesuffix("\n").encode() + b"\n"
        fields, line_offsets, line_starts = split_fields(np.frombuffer(content, np.uint8))
        pairs = zip(self._indexes, fields, strict=True)
        columns = np.array([index.look_up(content, column) for index, column in pairs])
        word_is_sound = columns.min(axis=0) != INVALID
        is_sound = np.logical_and.reduceat(word_is_sound, line_offsets[:-1])
        lengths = np.diff(line_offsets)
        sentences_before = len(self._sentence_lengths) + offsets_of(is_sound)
        self._columns.append(narrow(columns.compress(np.repeat(is_sound, lengths), axis=1)))
        self._sentence_lengths += lengths[is_sound].tolist()
        problems = {}
        for line in np.flatnonzero(~is_sound).tolist():
            if text := content[line_starts[line] : line_starts[line + 1]].decode().strip():
                words = word_is_sound[line_offsets[line] : line_offsets[line + 1]]
                problems[first_line + line] = _explain(text, int(words.argmin()))
            else:
                self._document_ends.add(int(sentences_before[line]))
        return first_line + len(lengths), problems

    def end_document(self) -> None:
        self._document_ends.add(len(self._sentence_lengths))

    def finish(self) -> Analyses:
        probabilities, scores, words = np.concatenate(self._columns, axis=1)
        return Analyses(
            numbered=True,
            **self._types.fields(),
            words=words,
            numbers=np.array(self._numbers, np.float64),
            probabilities=narrow(probabilities),
            scores=narrow(scores),
            sentence_offsets=offsets_of(self._sentence_lengths),
            document_offsets=np.array(sorted(self._document_ends)),
        )

    def _add_number(self, field: bytes) -> int:
        try:
            self._numbers.append(float(field))
        except ValueError:
            return INVALID
        return len(self._numbers) - 1

    def _add_type(self, field: bytes) -> int:
        if not (match := _MORPHEMES.fullmatch(field.decode().strip())):
            return INVALID
        tag, stems, affixes = match.groups()
        pairs = affixes.replace(":", ",").split(",")
        return self._types.add(tag, stems.split("*"), pairs[1::2], pairs[2::2])


def _explain(line: str, word: int) -> str:
    quoted = line.split(";")[word].strip()[:_QUOTED_CHARACTERS]
    return f"word {word + 1} is {quoted!r}, not PROBABILITY/SCORE/TAG:STEM[,SLOT:AFFIX]..."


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
