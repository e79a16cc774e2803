"""Items that only a model which reads context can predict, made without a build."""

import numpy as np

from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.schema import Ids, Schema

ORDINARY = 7
KINDS = 12


def schema_of(use_afsets=True, predict_affixes=True, distance=0):
    ids = Ids(ORDINARY + KINDS, cls=3, sep=4, msk=5, specials=tuple(range(ORDINARY)))
    return Schema(32, distance, use_afsets, predict_affixes, ids, ids, ids, ORDINARY + KINDS)


def counting_items(schema, number):
    """Each word's id is one more than the last, from a random start. Odd ids have an affix."""
    items = []
    for start in np.random.default_rng(0).integers(KINDS, size=number):
        ids = np.array([3, *(ORDINARY + np.arange(start, start + 10 + start) % KINDS)])
        lengths = ids % 2 * (ids >= ORDINARY)
        items.append(Item(schema, ids, ids, ids, lengths, ids[lengths > 0], np.array([1])))
    return items
