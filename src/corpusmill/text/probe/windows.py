"""The probe's text: a sample of `text/mlm`, split by sentence and repacked in short windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from corpusmill.config.text.section import MaskingSettings
from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints, offsets_of
from corpusmill.hashing import stable_int
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, NO_MASK, Mask, Masker
from corpusmill.text.mlm.pack import fill_items
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.text.mlm.schema import Schema

WINDOW = 64
"""In positions. Attending over whole items would be slow, and of little use in brief training."""

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT_SENTENCES = 2000


@dataclass(frozen=True)
class Phrase:
    columns: Ints
    """Rows of tags, stems, affix sets and affix counts."""
    affixes: Ints


def split_windows(folder: Path, max_positions: int, seed: int) -> tuple[list[Item], list[Item]]:
    """Windows to train on and windows to hold out. No sentence is in both, even a repeated one."""
    index = replace(MlmIndex.load(folder), sampling="sequential")
    schema = replace(index.schema, max_seq_len=min(WINDOW, index.schema.max_seq_len))
    sentences = list(_sample(ItemReader(folder, index, "train", seed), schema, max_positions))
    keys = [stable_int(seed, sentence.columns[1].tolist()) for sentence in sentences]
    distinct = sorted(set(keys))
    if len(distinct) < 2:
        raise UserError(f"The probe needs two different sentences at least; {folder} has fewer.")
    last = distinct[min(int(_HELD_OUT_SHARE * len(distinct)), _MAX_HELD_OUT_SENTENCES)]
    pairs = list(zip(sentences, keys, strict=True))
    held_out = {key: sentence for sentence, key in pairs if key <= last}
    train = [sentence for sentence, key in pairs if key > last]
    return _pack(train, schema), _pack(list(held_out.values()), schema)


def masked_batch(
    windows: Sequence[Item], masking: MaskingSettings, random: np.random.Generator
) -> Batch:
    keys = random.integers(2**64, size=len(windows), dtype=np.uint64)
    masks = Masker(masking, windows[0].schema).draw([window.stems[1:] for window in windows], keys)
    return collate([replace(window, mask=masks[place]) for place, window in enumerate(windows)])


def hiding(positions: Ints) -> Mask:
    """It hides all of each position, so that nothing can be copied."""
    actions = np.full(len(positions), MASKED | AFFIXES_HIDDEN, np.uint8)
    return Mask(positions, actions, NO_MASK.replacements)


def _sample(reader: ItemReader, schema: Schema, max_positions: int) -> Iterator[Phrase]:
    """The sentences of randomly chosen items, with the long ones cut to fit a window."""
    size = min(len(reader), max_positions // reader.index.schema.max_seq_len + 2)
    for number in np.sort(np.random.default_rng(reader.seed).choice(len(reader), size, False)):
        item = reader.unmasked(int(number), 0)
        columns = np.stack([item.pos_tags, item.stems, item.afsets, item.tokens_lengths])
        offsets = offsets_of(item.tokens_lengths)
        for first, end in pairwise([*item.sentence_starts.tolist(), len(item)]):
            for start, stop in pairwise([*range(first, end, schema.max_seq_len - 1), end]):
                if item.stems[start] != schema.stems.sep:
                    affixes = item.affixes[offsets[start] : offsets[stop]]
                    yield Phrase(columns[:, start:stop], affixes)


def _pack(sentences: list[Phrase], schema: Schema) -> list[Item]:
    offsets = offsets_of([sentence.columns.shape[1] for sentence in sentences])
    firsts = fill_items(offsets.tolist(), schema.max_seq_len - 1)
    return [window_of(sentences[first:end], schema) for first, end in pairwise(firsts)]


def window_of(sentences: list[Phrase], schema: Schema) -> Item:
    opening = np.array([[schema.tags.cls], [schema.stems.cls], [schema.afsets.cls], [0]])
    tags, stems, afsets, lengths = np.hstack([opening, *(s.columns for s in sentences)])
    affixes = np.concatenate([sentence.affixes for sentence in sentences])
    starts = 1 + offsets_of([sentence.columns.shape[1] for sentence in sentences])[:-1]
    return Item(schema, tags, stems, afsets, lengths, affixes, starts)
