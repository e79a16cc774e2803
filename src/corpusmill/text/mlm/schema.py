"""The sizes and switches that items, batches and a model share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self, TypeVar

import numpy as np

from corpusmill.config.text.section import MlmSettings
from corpusmill.formats.arrays import Ints
from corpusmill.text.vocab import affix_sets
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import CLS, MSK, SEP, Vocabulary

Id = TypeVar("Id", int, Ints)


@dataclass(frozen=True)
class Ids:
    """What masking needs to know of one vocabulary."""

    rows: int
    """Of an embedding: one for each id, and row 0 for padding."""
    cls: int
    sep: int
    msk: int
    specials: tuple[int, ...]
    """In order, from the padding's 0."""

    def ordinary(self) -> Ints:
        """The other ids. A vocabulary with none gives its last, which a model can still embed."""
        ids = np.delete(np.arange(self.rows), self.specials)
        return ids if len(ids) else np.array([self.rows - 1])


@dataclass(frozen=True)
class Schema:
    max_seq_len: int
    rel_pos_max_distance: int
    use_afsets: bool
    predict_affixes: bool
    tags: Ids
    stems: Ids
    afsets: Ids
    affix_rows: int
    """Of the affix embedding, and the width of `predicted_affixes_prob`."""

    @property
    def mask_ids(self) -> tuple[int, int, int]:
        """`<MSK>` as a tag, a stem and an affix set."""
        return self.tags.msk, self.stems.msk, self.afsets.msk

    @property
    def rel_pos_rows(self) -> int:
        """Of the relative-position embedding. Row 0 means no relation."""
        return 1 + (self.tags.rows - 1) ** 2 * 2 * self.rel_pos_max_distance

    def rel_pos_row(self, tag_i: Id, tag_j: Id, distance: int) -> Id:
        """The row that relates positions i and j, where `distance` is i - j and not 0."""
        reach = self.rel_pos_max_distance
        pair = (tag_i - 1) * (self.tags.rows - 1) + tag_j - 1
        return pair * (2 * reach) + (distance + reach + (distance < 0))

    def rel_pos_dict(self) -> dict[tuple[int, int, int], int]:
        """The whole table, as KinyaBERT's loader takes it: rows by (tag at i, tag at j, i - j)."""
        return {triple: row for row, triple in enumerate(self.rel_pos_triples(), 1)}

    def rel_pos_triples(self) -> Iterator[tuple[int, int, int]]:
        tags, reach = range(1, self.tags.rows), self.rel_pos_max_distance
        return product(tags, tags, [*range(-reach, 0), *range(1, reach + 1)])

    @classmethod
    def of(cls, vocab: Vocabularies, settings: MlmSettings) -> Self:
        sets = vocab.affix_sets
        specials = sorted(sets.ids[name] for name in affix_sets.SPECIALS)
        return cls(
            settings.max_seq_len,
            settings.rel_pos_max_distance,
            settings.use_afsets,
            settings.predict_affixes,
            _ids(vocab.tags),
            _ids(vocab.reduced_stems),
            Ids(len(sets.names), sets.ids[CLS], sets.ids[SEP], sets.ids[MSK], (0, *specials)),
            len(vocab.affixes.names),
        )


def _ids(vocabulary: Vocabulary) -> Ids:
    ids, specials = vocabulary.ids, np.flatnonzero(vocabulary.is_special).tolist()
    return Ids(len(vocabulary.names), ids[CLS], ids[SEP], ids[MSK], tuple(specials))
