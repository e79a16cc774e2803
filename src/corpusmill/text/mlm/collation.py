"""Joining items into a batch, and applying their masks."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np
import torch

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, REPLACED
from corpusmill.text.mlm.schema import Schema


def collate(items: Sequence[Item]) -> Batch:
    """The `collate_fn` of a DataLoader over `MlmDataset`."""
    schema = _shared_schema(items)
    lengths = [len(item) for item in items]
    tags, stems, afsets, affix_lengths, affixes = (
        _join(map(attrgetter(name), items))
        for name in ("pos_tags", "stems", "afsets", "tokens_lengths", "affixes")
    )
    places, actions, replacements = map(_join, zip(*(item.mask for item in items), strict=True))
    sequences = np.repeat(np.arange(len(items)), [len(item.mask.positions) for item in items])
    predicted = offsets_of(lengths)[sequences] + places

    true_stems, true_afsets = stems[predicted], afsets[predicted]
    masked, replaced = predicted[actions & MASKED > 0], predicted[actions & REPLACED > 0]
    tags[masked], stems[masked], afsets[masked] = schema.mask_ids
    tags[replaced], stems[replaced], afsets[replaced] = replacements.T
    hidden = predicted[actions & AFFIXES_HIDDEN > 0]
    affix_starts, true_lengths = offsets_of(affix_lengths), affix_lengths[predicted]
    hidden_affixes = ranges(affix_starts[hidden], affix_lengths[hidden])
    affix_lengths[hidden] = 0

    def tensor(array: Ints, wanted: bool) -> torch.Tensor | None:
        return torch.from_numpy(array) if wanted else None

    return Batch(
        schema,
        tokens_lengths=affix_lengths.tolist(),
        input_sequence_lengths=lengths,
        pos_tags=torch.from_numpy(tags),
        stems=torch.from_numpy(stems),
        afsets=tensor(afsets, schema.use_afsets),
        affixes=torch.from_numpy(np.delete(affixes, hidden_affixes)),
        predicted_tokens_idx=torch.from_numpy(sequences * max(lengths) + places),
        predicted_tokens_affixes_idx=tensor(np.flatnonzero(true_lengths), schema.predict_affixes),
        predicted_stems=torch.from_numpy(true_stems),
        predicted_afsets=tensor(true_afsets, schema.use_afsets),
        predicted_affixes=tensor(
            affixes[ranges(affix_starts[predicted], true_lengths)], schema.predict_affixes
        ),
        predicted_tokens_affixes_lengths=tensor(
            true_lengths[true_lengths > 0], schema.predict_affixes
        ),
        relations=_relations(items, tags, schema),
    )


def _shared_schema(items: Sequence[Item]) -> Schema:
    if not items:
        raise UserError("A batch needs at least one item.")
    schema = items[0].schema
    if any(item.schema is not schema and item.schema != schema for item in items):
        raise UserError("The items of a batch must have the same vocabularies and settings.")
    return schema


def _join(arrays: Iterable[Ints]) -> Ints:
    return np.concatenate(list(arrays), dtype=np.int64)


def _relations(items: Sequence[Item], tags: Ints, schema: Schema) -> torch.Tensor | None:
    """Relate the near positions of each sentence, by their tags after masking."""
    if not schema.rel_pos_max_distance:
        return None
    side = schema.max_seq_len
    lengths = np.array([len(item) for item in items])
    offsets = offsets_of(lengths)[:-1]
    opens_sentence = np.zeros(len(tags), bool)
    opens_sentence[offsets] = True
    opens_sentence[_join(i.sentence_starts + o for i, o in zip(items, offsets, strict=True))] = True
    sentences = np.cumsum(opens_sentence)
    rows = ranges(np.arange(len(items)) * side, lengths)
    diagonal = rows * side + rows % side
    cells, values = [], []
    for distance in range(1, min(schema.rel_pos_max_distance, side) + 1):
        left = np.flatnonzero(sentences[:-distance] == sentences[distance:])
        first, second = tags[left], tags[left + distance]
        cells += [diagonal[left] + distance, diagonal[left] + distance * side]
        values += [
            schema.rel_pos_row(first, second, -distance),
            schema.rel_pos_row(second, first, distance),
        ]
    return torch.from_numpy(_join(cells + values).reshape(2, -1))
