"""Text as a model reads it: one position for each stem, and a `<SEP>` after each document."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import (
    Ints,
    map_arrays,
    narrow,
    offsets_of,
    ranges,
    save_arrays,
    split_rows,
    take_rows,
)
from corpusmill.formats.text.analyses import BLOCK_WORDS, Analyses
from corpusmill.text.vocab.affix_sets import NO_AFFIXES
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import SEP


@dataclass(frozen=True)
class Positions:
    """A shard of items. Here a `<SEP>` is a sentence too, as is each part of a split one."""

    tags: Ints
    stems: Ints
    afsets: Ints
    affix_lengths: Ints
    affixes: Ints
    sentence_offsets: Ints
    """The first position of each sentence, then the number of positions."""
    affix_offsets: Ints
    """The same, in `affixes`."""
    document_starts: Ints
    """The first sentence of each document."""
    item_offsets: Ints
    """The first sentence of each item, then the number of sentences."""

    def __len__(self) -> int:
        return len(self.item_offsets) - 1

    def save(self, path: Path) -> None:
        save_arrays(path, vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**map_arrays(path))


class TypeTable:
    """The positions that each type of `text` stands for. One more type stands for `<SEP>`."""

    def __init__(self, text: Analyses, vocab: Vocabularies) -> None:
        def ids(kind: str) -> Ints:
            return getattr(vocab, kind).encode(text.names[kind], text.numbered)[getattr(text, kind)]

        self.separator = len(text.tags)
        self.lengths = np.append(text.stem_lengths, 1)
        self._affix_lengths = np.append(text.affix_lengths, 0)
        self._affixes = narrow(ids("affixes"))
        sets = vocab.affix_sets
        set_ids = sets.encode(split_rows(self._affixes.tolist(), text.affix_lengths))
        self._columns = {
            "tags": narrow(np.repeat(np.append(ids("tags"), vocab.tags.ids[SEP]), self.lengths)),
            "stems": narrow(vocab.stem_map[np.append(ids("stems"), vocab.stems.ids[SEP])]),
            "afsets": self._at_first_stems(np.append(set_ids, sets.ids[SEP]), sets.ids[NO_AFFIXES]),
            "affix_lengths": self._at_first_stems(self._affix_lengths, 0),
        }

    def expand(self, words: Ints) -> dict[str, NDArray[Any]]:
        """The first five arrays of `Positions`, for words given by their types."""
        starts = offsets_of(self.lengths)
        blocks = []
        for block in np.array_split(words, len(words) // BLOCK_WORDS + 1):
            rows = ranges(starts[block], self.lengths[block])
            affixes = take_rows(self._affixes, self._affix_lengths, block)
            columns = {name: column[rows] for name, column in self._columns.items()}
            blocks.append(columns | {"affixes": affixes})
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def _at_first_stems(self, values: Ints, elsewhere: int) -> Ints:
        """A word has its affixes once, however many stems it has."""
        column = np.full(self.lengths.sum(), elsewhere)
        column[offsets_of(self.lengths)[:-1]] = values
        return narrow(column)
