"""Packing one shard's sentences into items, each position exactly once."""

import logging
from bisect import bisect_right
from pathlib import Path

import numpy as np

from corpusmill.formats.arrays import Ints, narrow, offsets_of
from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import KEPT
from corpusmill.text.mlm.positions import Positions, TypeTable
from corpusmill.text.sifting.parts import Parts
from corpusmill.text.vocab.snapshot import load_snapshot

log = logging.getLogger(__name__)

SPLITS = ("train", "held_out")


def pack_items(
    max_seq_len: int, analyses: Path, sifted: Path | None, vocab: Path, output: Path
) -> None:
    """Write a shard's `Positions` for each split."""
    parts = Parts(analyses, sifted)
    types = TypeTable(parts.whole, load_snapshot(vocab))
    output.mkdir()
    for split, fate in zip(SPLITS, KEPT, strict=True):
        positions = pack(parts.of(fate), types, max_seq_len - 1)
        positions.save(output / f"{split}.safetensors")
        log.info("%s: %d positions in %d items.", split, len(positions.stems), len(positions))


def pack(text: Analyses, types: TypeTable, room: int) -> Positions:
    """Pack the text, with `room` for that many positions after each `<CLS>`."""
    words, sentence_words, document_starts = _with_separators(text, types.separator)
    arrays = types.expand(words)
    word_lengths = narrow(types.lengths)[words]
    word_offsets = offsets_of(sentence_words)
    offsets = _summed(word_lengths, word_offsets)
    cuts = [
        offsets[long] + _cuts(word_lengths[word_offsets[long] : word_offsets[long + 1]], room)
        for long in np.flatnonzero(np.diff(offsets) > room)
    ]
    split_offsets = np.sort(np.concatenate([offsets, *cuts]))
    return Positions(
        **arrays,
        sentence_offsets=split_offsets,
        affix_offsets=_summed(arrays["affix_lengths"], split_offsets),
        document_starts=np.searchsorted(split_offsets, offsets[document_starts]),
        item_offsets=fill_items(split_offsets.tolist(), room),
    )


def _with_separators(text: Analyses, separator: int) -> tuple[Ints, Ints, Ints]:
    """The words, the number in each sentence, and each document's first sentence."""
    ends = text.document_offsets[1:]
    starts = text.document_offsets[: len(text.document_word_offsets) - 1]
    return (
        np.insert(text.words.astype(np.uint32), text.sentence_offsets[ends], separator),
        np.insert(np.diff(text.sentence_offsets), ends, 1),
        starts + np.arange(len(starts)),
    )


def _summed(lengths: Ints, offsets: Ints) -> Ints:
    """The sum of the lengths before each offset."""
    return offsets_of(np.add.reduceat(lengths, offsets[:-1], dtype=np.uint32))


def _cuts(word_lengths: Ints, room: int) -> Ints:
    """Where to split an over-long sentence: between words, unless one word is over-long."""
    offsets = offsets_of(word_lengths).tolist()
    cuts = [0]
    while offsets[-1] - cuts[-1] > room:
        between_words = offsets[bisect_right(offsets, cuts[-1] + room) - 1]
        cuts.append(between_words if between_words > cuts[-1] else cuts[-1] + room)
    return np.array(cuts[1:])


def fill_items(sentence_offsets: list[int], room: int) -> Ints:
    """The first sentence of each item. A sentence that does not fit opens the next."""
    firsts = [0]
    while firsts[-1] < len(sentence_offsets) - 1:
        firsts.append(bisect_right(sentence_offsets, sentence_offsets[firsts[-1]] + room) - 1)
    return np.array(firsts)
