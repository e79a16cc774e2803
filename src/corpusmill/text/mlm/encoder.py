"""Turning new text into items, against frozen vocabularies."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.arrays import offsets_of, ranges
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.records import Analysis
from corpusmill.text.mlm.item import Item, cut_item
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, NO_MASK, Mask
from corpusmill.text.mlm.positions import Positions, TypeTable
from corpusmill.text.mlm.reader import MlmIndex
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.vocab.vocabularies import Vocabularies


class Encoder:
    """Encodes analysed words with the vocabularies and settings of a build's `text/mlm`."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.schema = MlmIndex.load(Path(folder)).schema
        self.vocabularies = Vocabularies.load(Path(folder, "vocab"))

    @classmethod
    def of(cls, schema: Schema, vocabularies: Vocabularies) -> Self:
        encoder = cls.__new__(cls)
        encoder.schema, encoder.vocabularies = schema, vocabularies
        return encoder

    def encode(
        self,
        first: Sequence[Analysis],
        second: Sequence[Analysis] = (),
        *,
        mask: Collection[int] = (),
    ) -> Item:
        """`<CLS>` and `first`, then `<SEP>` and `second` if there is one, cut to `max_seq_len`.

        What the vocabularies lack becomes `<UNK>`. `mask` numbers the words to hide and predict,
        from 0 and through both texts.
        """
        if isinstance(first, str) or isinstance(second, str):
            raise TypeError("encode takes analysed words: pass analyzer.analyse(text)")
        text = gather_analyses([first, second])
        types = TypeTable(text, self.vocabularies)
        words = text.words.astype(np.int64)
        places = np.arange(len(words))
        sentence_starts = [0]
        if second:
            words = np.insert(words, len(first), types.separator)
            places[len(first) :] += 1
            sentence_starts += [len(first), len(first) + 1]
        offsets = offsets_of(types.lengths[words])
        length = min(offsets[-1], self.schema.max_seq_len - 1)
        cuts = np.union1d(np.minimum(offsets[sentence_starts], length), [length])
        arrays = types.expand(words)
        whole = np.array([0, len(cuts) - 1])
        affix_offsets = offsets_of(arrays["affix_lengths"])[cuts]
        positions = Positions(
            **arrays,
            sentence_offsets=cuts,
            affix_offsets=affix_offsets,
            document_starts=whole[:1],
            item_offsets=whole,
        )
        item = cut_item(positions, 0, len(cuts) - 1, self.schema)
        fitting = places[offsets[places + 1] <= length]
        if outside := [word for word in mask if not 0 <= word < len(fitting)]:
            raise UserError(f"Cannot mask word {outside[0]}: the item has {len(fitting)} words.")
        chosen = fitting[sorted(set(mask))]
        hidden = 1 + ranges(offsets[chosen], np.diff(offsets)[chosen])
        actions = np.full(len(hidden), MASKED | AFFIXES_HIDDEN, np.uint8)
        item.mask = Mask(hidden, actions, NO_MASK.replacements)
        return item
