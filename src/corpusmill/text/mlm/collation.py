"""Joining items into a batch, and applying their masks."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints
from corpusmill.runtime.compiled import kernel
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, REPLACED
from corpusmill.text.mlm.schema import Schema

_GONE = -1


def collate(items: Sequence[Item]) -> Batch:
    """The `collate_fn` of a DataLoader over `MlmDataset`."""
    schema = _shared_schema(items)
    lengths = [len(item.stems) for item in items]
    offsets = np.array([0, *accumulate(lengths)])
    tags, stems = _join([item.pos_tags for item in items]), _join([item.stems for item in items])
    afsets, affixes = _join([item.afsets for item in items]), _join([i.affixes for i in items])
    affix_lengths = _join([item.tokens_lengths for item in items])
    places, actions, replacements = map(_join, zip(*[item.mask for item in items], strict=True))
    sequences = np.arange(len(items)).repeat([len(item.mask.positions) for item in items])
    predicted = offsets[sequences] + places

    true_stems, true_afsets = stems[predicted], afsets[predicted]
    _hide_words((tags, stems, afsets), predicted, actions, replacements, schema.mask_ids)
    affixes, with_affixes, true_affixes, true_lengths = _hide_affixes(
        affixes, affix_lengths, predicted, actions
    )

    def tensor(array: Ints, wanted: bool) -> torch.Tensor | None:
        return torch.from_numpy(array) if wanted else None

    return Batch(
        schema,
        tokens_lengths=affix_lengths.tolist(),
        input_sequence_lengths=lengths,
        pos_tags=torch.from_numpy(tags),
        stems=torch.from_numpy(stems),
        afsets=tensor(afsets, schema.use_afsets),
        affixes=torch.from_numpy(affixes),
        predicted_tokens_idx=torch.from_numpy(sequences * max(lengths) + places),
        predicted_tokens_affixes_idx=tensor(with_affixes, schema.predict_affixes),
        predicted_stems=torch.from_numpy(true_stems),
        predicted_afsets=tensor(true_afsets, schema.use_afsets),
        predicted_affixes=tensor(true_affixes, schema.predict_affixes),
        predicted_tokens_affixes_lengths=tensor(true_lengths, schema.predict_affixes),
        relations=_relations(items, offsets, tags, schema),
    )


def _shared_schema(items: Sequence[Item]) -> Schema:
    if not items:
        raise UserError("A batch needs at least one item.")
    schema = items[0].schema
    if any(item.schema is not schema and item.schema != schema for item in items):
        raise UserError("The items of a batch must have the same vocabularies and settings.")
    return schema


def _join(arrays: Sequence[Ints]) -> Ints:
    return np.concatenate(arrays, dtype=np.int64)


@kernel
def _hide_words(
    columns: tuple[Ints, Ints, Ints],
    predicted: Ints,
    actions: Ints,
    replacements: Ints,
    mask_ids: tuple[int, int, int],
) -> None:
    """Mask and replace, in place, the tags, stems and affix sets."""
    for number, column in enumerate(columns):
        if len(column) != len(columns[0]):
            raise ValueError("An item needs a tag and an affix set for each stem.")
        replaced = 0
        for place, position in enumerate(predicted):
            if actions[place] & MASKED:
                column[position] = mask_ids[number]
            elif actions[place] & REPLACED:
                column[position] = replacements[replaced, number]
                replaced += 1


@kernel
def _hide_affixes(
    affixes: Ints, lengths: Ints, predicted: Ints, actions: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """The affixes still seen, whose `lengths` change in place. Then the predictions that have
    affixes, those affixes, and how many each has."""
    ends = np.cumsum(lengths)
    if ends[-1] != len(affixes) or (len(predicted) and predicted.max() >= len(lengths)):
        raise ValueError("An item's tokens_lengths must count the affixes of each stem.")
    with_affixes, true_lengths = np.empty_like(predicted), np.empty_like(predicted)
    true_affixes = np.empty_like(affixes)
    found = copied = kept = 0
    for place, position in enumerate(predicted):
        with_affixes[found], true_lengths[found] = place, lengths[position]
        found += lengths[position] > 0
        is_hidden = actions[place] & AFFIXES_HIDDEN > 0
        for affix in range(ends[position] - lengths[position], ends[position]):
            true_affixes[copied] = affixes[affix]
            affixes[affix] = _GONE if is_hidden else affixes[affix]
            copied += 1
        lengths[position] *= not is_hidden
    for affix in affixes:
        affixes[kept] = affix
        kept += affix != _GONE
    return affixes[:kept], with_affixes[:found], true_affixes[:copied], true_lengths[:found]


def _relations(
    items: Sequence[Item], offsets: Ints, tags: Ints, schema: Schema
) -> torch.Tensor | None:
    """Relate the near positions of each sentence, by their tags after masking."""
    if not schema.rel_pos_max_distance:
        return None
    starts = [item.sentence_starts + at for item, at in zip(items, offsets[:-1], strict=True)]
    cuts = np.unique(_join([offsets, *starts]).clip(max=len(tags)))
    sizes = schema.max_seq_len, schema.rel_pos_max_distance, schema.tags.rows - 1
    return torch.from_numpy(_relate(tags, offsets, cuts, *sizes))


@kernel
def _relate(tags: Ints, offsets: Ints, cuts: Ints, side: int, reach: int, kinds: int) -> Ints:
    """`Batch.relations`, with the rows of `Schema.rel_pos_row`. None reaches across a cut."""
    total = 0
    for cut in range(len(cuts) - 1):
        length = cuts[cut + 1] - cuts[cut]
        farthest = min(reach, length)
        total += farthest * (2 * length - farthest - 1)
    relations = np.empty((2, total), np.int64)
    found = item = 0
    for cut in range(len(cuts) - 1):
        start, end = cuts[cut], cuts[cut + 1]
        while offsets[item + 1] <= start:
            item += 1
        for i in range(start, end):
            row = (item * side + i - offsets[item]) * side - offsets[item]
            for j in range(max(start, i - reach), min(end, i + reach + 1)):
                if j != i:
                    pair = (tags[i] - 1) * kinds + tags[j] - 1
                    relations[0, found] = row + j
                    relations[1, found] = pair * 2 * reach + i - j + reach + (i < j)
                    found += 1
    return relations
