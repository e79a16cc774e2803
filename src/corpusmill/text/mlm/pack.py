"""Packing one shard's sentences into items, each position exactly once."""

import logging
from bisect import bisect_right
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.analyses import Analyses
from corpusmill.formats.arrays import Ints, narrow, offsets_of
from corpusmill.hashing import stable_int
from corpusmill.text.mlm.positions import Positions, TypeTable
from corpusmill.text.mlm.randomness import fractions, scramble
from corpusmill.text.vocab.count import starts_inside_document
from corpusmill.text.vocab.snapshot import load_snapshot

log = logging.getLogger(__name__)

SPLITS = ("train", "held_out")


def pack_items(
    shard: str,
    max_seq_len: int,
    held_out: float,
    seed: int,
    analyses: Path,
    counts: Path,
    vocab: Path,
    output: Path,
) -> None:
    """Write a shard's `Positions` for each split."""
    text = Analyses.load(analyses)
    types = TypeTable(text, load_snapshot(vocab))
    is_held = np.zeros(len(text.document_word_offsets) - 1, bool)
    if held_out and len(is_held):
        is_held = _document_fractions(text, seed) < held_out
        # No shard sees the whole of a document that is cut, so all its parts go to training.
        is_held[0] &= not starts_inside_document(counts, shard)
        is_held[-1] &= text.ends_document
    output.mkdir()
    for split, documents in zip(SPLITS, (~is_held, is_held), strict=True):
        positions = pack(text, types, documents, max_seq_len - 1)
        positions.save(output / f"{split}.safetensors")
        log.info("%s: %d positions in %d items.", split, len(positions.stems), len(positions))


def pack(text: Analyses, types: TypeTable, documents: NDArray[np.bool_], room: int) -> Positions:
    """Pack the chosen documents, with `room` for that many positions after each `<CLS>`."""
    words, sentence_words, document_starts = _with_separators(text, documents, types.separator)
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
        item_offsets=_fill(split_offsets.tolist(), room),
    )


def _with_separators(
    text: Analyses, documents: NDArray[np.bool_], separator: int
) -> tuple[Ints, Ints, Ints]:
    """The chosen documents' words, the words in each sentence, and each one's first sentence."""
    word_offsets, sentence_ends = text.document_word_offsets, text.document_offsets[1:]
    ended = np.arange(len(documents)) < len(sentence_ends)
    words = np.insert(text.words.astype(np.uint32), word_offsets[1:][ended], separator)
    sentence_words = np.insert(np.diff(text.sentence_offsets), sentence_ends, 1)
    sentences = np.diff(np.searchsorted(text.sentence_offsets, word_offsets)) + ended
    return (
        words[np.repeat(documents, np.diff(word_offsets) + ended)],
        sentence_words[np.repeat(documents, sentences)],
        offsets_of(sentences[documents])[:-1],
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


def _fill(sentence_offsets: list[int], room: int) -> Ints:
    """The first sentence of each item. A sentence that does not fit opens the next."""
    firsts = [0]
    while firsts[-1] < len(sentence_offsets) - 1:
        firsts.append(bisect_right(sentence_offsets, sentence_offsets[firsts[-1]] + room) - 1)
    return np.array(firsts)


def _document_fractions(text: Analyses, seed: int) -> NDArray[np.float64]:
    """A number fixed by each document's stems, so that its split survives edits elsewhere and
    its duplicates share it."""
    stems = np.array([stable_int(seed, name) for name in text.names["stems"]], np.uint64)
    types = np.add.reduceat(stems[text.stems], offsets_of(text.stem_lengths)[:-1])
    return fractions(scramble(np.add.reduceat(types[text.words], text.document_word_offsets[:-1])))
