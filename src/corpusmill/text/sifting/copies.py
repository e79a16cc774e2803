"""What it means that sentences are alike: boilerplate, repeats, or a document that was copied."""

from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from corpusmill.formats.text.fates import Fate, Fates
from corpusmill.formats.text.sentences import Block
from corpusmill.text.sifting.groups import Groups
from corpusmill.text.sifting.keys import Likeness, likeness_of

_BOILERPLATE_COPIES = 5
_ARTICLE_SENTENCES = 4
_MAX_ARTICLE_COPIES = 10
_COPIED_SHARE = 0.6
_COPIED_SENTENCES = 3
_AT_ONCE = 1 << 18


class _Mark(IntEnum):
    STANDS_OUT = 1
    BOILERPLATE = 2
    REPEAT = 4
    NEAR = 8
    ORIGINAL = 16


class Copies:
    """Its methods are passes, in this order. Each takes all groups, or all blocks of the text.

    A block's `first` counts through all shards. The arrays are on disk, with a place for each
    sentence, and a pass over groups only reads `fates`, so the order of groups does not matter.
    """

    def __init__(self, fates: Fates, scratch: Path) -> None:
        def array(name: str, kind: type) -> NDArray[Any]:
            return np.asarray(open_memmap(scratch / name, "w+", kind, fates.shape))

        self._fates, self._marks = fates, array("marks", np.uint8)
        self._copies = array("copies", np.uint8)
        self._distances = array("distances", np.int16)
        """From each copy to its original, in sentences. They wrap round."""

    def count(self, groups: Groups) -> None:
        sizes = np.minimum(groups.sizes, 255).astype(np.uint8)
        np.maximum.at(self._copies, groups.numbers, sizes.repeat(groups.sizes))

    @cached_property
    def _usual_copies(self) -> int:
        """The median over distinct sentences. It is 1, unless the whole text was repeated."""
        counts = np.zeros(256)
        for start in range(0, len(self._fates), _AT_ONCE):
            span = slice(start, start + _AT_ONCE)
            copies = self._copies[span][self._fates[span] <= Fate.HELD_OUT]
            counts += np.bincount(np.maximum(copies, 1), minlength=len(counts))
        distinct = np.cumsum(counts[1:] / np.arange(1, len(counts)))
        return 1 + int(np.searchsorted(distinct, distinct[-1] / 2))

    def compare_with_neighbours(self, block: Block) -> None:
        """Boilerplate has far more copies than its document has, unlike a reprinted article."""
        copies, lengths = np.maximum(self._copies[block.span], 1), np.diff(block.offsets)
        ranked = copies[np.lexsort((copies, np.arange(len(lengths)).repeat(lengths)))]
        of_documents = np.minimum(ranked[block.offsets[:-1] + lengths // 4], _MAX_ARTICLE_COPIES)
        of_documents[lengths < _ARTICLE_SENTENCES] = 1
        usual = np.maximum(of_documents, self._usual_copies, dtype=int).repeat(lengths)
        stands_out = copies >= _BOILERPLATE_COPIES * usual
        self._marks[block.span][stands_out] |= _Mark.STANDS_OUT.value

    def find_boilerplate(self, groups: Groups) -> None:
        votes = np.add.reduceat(self._has(groups.numbers, _Mark.STANDS_OUT), groups.starts)
        is_found = (groups.sizes >= _BOILERPLATE_COPIES) & (2 * votes >= groups.sizes)
        self._marks[groups.numbers[is_found.repeat(groups.sizes)]] |= _Mark.BOILERPLATE.value

    def drop_boilerplate(self, block: Block) -> None:
        self._fates[block.span][self._has(block.span, _Mark.BOILERPLATE)] = Fate.BOILERPLATE

    def find_repeats(self, groups: Groups, deduplicate: bool) -> None:
        """The original is the first that is held out, or else the first that is not dropped."""
        fates, sizes = self._fates[groups.numbers], groups.sizes
        rank = np.select([fates == Fate.HELD_OUT, fates == Fate.TRAIN], [0, 1], 2)
        originals = groups.numbers[np.lexsort((rank, groups.keys))[groups.starts]].repeat(sizes)
        is_copy = (groups.numbers != originals) & (rank < 2)
        if not deduplicate:
            is_copy &= fates != self._fates[originals]
        kinds = [(Likeness.SAME, _Mark.REPEAT), (Likeness.NEAR, _Mark.NEAR)]
        for likeness, mark in kinds[: 1 + deduplicate]:
            found = is_copy & (likeness_of(groups.keys) == likeness)
            self._marks[groups.numbers[found]] |= mark.value
            self._marks[originals[found]] |= _Mark.ORIGINAL.value
            self._distances[groups.numbers[found]] = (groups.numbers - originals)[found]

    def drop_repeats(self, block: Block, deduplicate: bool) -> None:
        fates = self._fates[block.span]
        is_own = (fates <= Fate.HELD_OUT) & ~self._has(block.span, _Mark.BOILERPLATE)
        fates[self._has(block.span, _Mark.NEAR)] = Fate.NEAR_DUPLICATE
        fates[self._has(block.span, _Mark.REPEAT)] = Fate.REPEAT
        if deduplicate:
            self._drop_copied_documents(block, is_own)

    def _drop_copied_documents(self, block: Block, is_own: NDArray[np.bool_]) -> None:
        """If most of a document repeats one other, the rest goes too, unless it has copies."""
        fates, distances = self._fates[block.span], self._distances[block.span]
        is_copy = is_own & (fates > Fate.HELD_OUT)
        is_rest = is_own & ~is_copy & ~self._has(block.span, _Mark.ORIGINAL)
        copied = np.add.reduceat(is_copy, block.offsets[:-1])
        spans = [*pairwise(block.offsets)]
        for document in np.flatnonzero(block.is_whole & (copied >= _COPIED_SENTENCES)):
            span = slice(*spans[document])
            own = np.sort(distances[span][is_copy[span]])
            together = np.sum(np.abs(own - own[len(own) // 2]) <= span.stop - span.start)
            if together >= max(_COPIED_SENTENCES, _COPIED_SHARE * is_own[span].sum()):
                fates[span][is_rest[span]] = Fate.NEAR_DUPLICATE

    def _has(self, places: Any, mark: _Mark) -> NDArray[np.bool_]:
        return np.asarray(self._marks[places] & mark.value > 0)
