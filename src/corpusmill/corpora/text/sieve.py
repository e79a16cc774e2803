"""Deciding each sentence's fate from hashes of the text, and never from its place or analysis."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.text.randomness import Keys, is_below, scramble
from corpusmill.formats.arrays import Ints
from corpusmill.hashing import stable_int

Flags = NDArray[np.bool_]
Fates = NDArray[np.uint8]

_LONGEST_WHOLE_DOCUMENT = 100  # In sentences. A longer one is more often a list than an article.


class Fate(IntEnum):
    TRAIN = 0
    HELD_OUT = 1
    DROPPED = 2


@dataclass(frozen=True)
class Sieve:
    deduplicate: bool
    held_out: float
    seed: int

    def chosen(self, keys: Keys, document_offsets: Ints) -> Flags:
        """Which of a shard's sentences are to be held out. `document_offsets` is as in `Analyses`.

        A document goes one way, unless it is long, unfinished or the shard's only one.
        """
        offsets = np.union1d(document_offsets, [len(keys)])
        lengths = np.diff(offsets)
        draws = scramble(keys ^ np.uint64(stable_int("held out", self.seed)))
        if len(lengths) > 1:
            is_whole = (lengths <= _LONGEST_WHOLE_DOCUMENT) & (offsets[1:] <= document_offsets[-1])
            of_documents = scramble(np.add.reduceat(draws, offsets[:-1]))
            draws = np.where(is_whole.repeat(lengths), of_documents.repeat(lengths), draws)
        return is_below(draws, self.held_out)

    def fates(self, keys: Keys, is_chosen: Flags) -> Fates:
        """Of sentences in the order of the text. No copy of a held-out one is trained on."""
        order = np.lexsort((~is_chosen, keys))
        keys, is_held = keys[order], is_chosen[order]
        is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
        first_is_held = is_held[is_first][np.cumsum(is_first) - 1]
        is_kept = is_first if self.deduplicate else is_held == first_is_held
        fates = np.empty(len(keys), np.uint8)
        fates[order] = np.where(is_kept, np.where(is_held, Fate.HELD_OUT, Fate.TRAIN), Fate.DROPPED)
        return fates

    def training_sentences(self, read: Callable[[], Iterable[str]]) -> Iterator[str]:
        """Those of one shard, judged alone. `read` gives them, with "" after each document."""
        hashes, document_offsets = array("Q"), [0]
        for sentence in read():
            if sentence:
                hashes.append(stable_int(sentence))
            else:
                document_offsets.append(len(hashes))
        keys = np.asarray(hashes, np.uint64)
        fates = self.fates(keys, self.chosen(keys, np.array(document_offsets)))
        return compress(filter(None, read()), fates == Fate.TRAIN)
