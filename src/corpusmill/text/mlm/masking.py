"""Drawing masks. One depends only on the seed, the epoch and the item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.config.text.section import MaskingSettings
from corpusmill.corpora.text.randomness import GOLDEN_GAMMA, Keys, scramble
from corpusmill.formats.arrays import Ints, map_arrays, narrow, offsets_of, save_arrays
from corpusmill.runtime.compiled import kernel
from corpusmill.text.mlm.schema import Schema

# The bits of an action. With none, the position is predicted but left unchanged.
MASKED, REPLACED, AFFIXES_HIDDEN = 1, 2, 4


class Mask(NamedTuple):
    """What to predict in an item, and how to hide it."""

    positions: Ints
    actions: Ints
    replacements: Ints
    """A tag, a stem and an affix set for each `REPLACED` position."""


NO_MASK = Mask(np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros((0, 3), np.int64))


@dataclass(frozen=True)
class Masks:
    """The masks of several items, end to end."""

    positions: Ints
    actions: Ints
    replacements: Ints
    sizes: Ints
    """For each item, the predictions and the replacements before it; then their totals."""

    def __getitem__(self, item: int) -> Mask:
        (start, first), (end, last) = self.sizes[item : item + 2].tolist()
        return Mask(
            self.positions[start:end], self.actions[start:end], self.replacements[first:last]
        )

    def __iter__(self) -> Iterator[Mask]:
        positions, actions, replacements = self.positions, self.actions, self.replacements
        for (start, first), (end, last) in pairwise(self.sizes.tolist()):
            yield Mask(positions[start:end], actions[start:end], replacements[first:last])

    def save(self, path: Path) -> None:
        save_arrays(path, {name: narrow(array) for name, array in vars(self).items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**map_arrays(path))

    @classmethod
    def join(cls, parts: Sequence["Masks"]) -> Self:
        sizes = np.concatenate([np.diff(part.sizes, axis=0) for part in parts])
        return cls(
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.actions for part in parts]),
            np.concatenate([part.replacements for part in parts]),
            np.column_stack([offsets_of(column) for column in sizes.T]),
        )


class Masker:
    def __init__(self, settings: MaskingSettings, schema: Schema) -> None:
        below = np.uint64(min(int(settings.rate * 2**64), 2**64 - 1))
        hidden = settings.masked + settings.replaced
        self._rates = below, float(settings.masked), float(hidden), float(settings.keep_affixes)
        self._ordinary = schema.tags.ordinary(), schema.stems.ordinary(), schema.afsets.ordinary()
        self._separator = schema.stems.sep

    def draw(self, stems: Sequence[Ints], keys: Keys) -> Masks:
        """Mask items, given each one's key and its stems after `<CLS>`. No `<SEP>` is chosen."""
        is_word = np.concatenate(stems) != self._separator
        offsets = np.array([0, *accumulate(map(len, stems))])
        return Masks(*_draw(is_word, offsets, keys, *self._rates, self._ordinary))


_scramble = kernel(scramble)


@kernel
def _nth(key: Any, place: Any) -> Any:
    """`randomness.nth`, of one key."""
    return _scramble(key + np.uint64(place + 1) * GOLDEN_GAMMA)


@kernel
def _fraction(key: np.uint64, place: int) -> float:
    """Evenly spread from 0 up to, but not reaching, 1."""
    return float(np.int64(_nth(key, place) >> np.uint64(11))) * 2.0**-53


@kernel
def _draw(
    is_word: NDArray[np.bool_],
    offsets: Ints,
    keys: Keys,
    chosen_below: np.uint64,
    masked: float,
    hidden: float,
    keep_affixes: float,
    ordinary: tuple[Ints, Ints, Ints],
) -> tuple[Ints, Ints, Ints, Ints]:
    """The fields of `Masks`. An item's key gives each position one, and that each decision one."""
    positions, actions = np.empty(len(is_word), np.int32), np.empty(len(is_word), np.uint8)
    replacements = np.empty((len(is_word), len(ordinary)), np.int32)
    sizes = np.zeros((len(offsets), 2), np.int64)
    chosen = replaced = 0
    for item in range(len(offsets) - 1):
        item_key, first = keys[item], chosen
        for position, may in enumerate(is_word[offsets[item] : offsets[item + 1]], 1):
            positions[chosen] = position  # Overwritten unless chosen, which spares a branch.
            chosen += may & (_nth(item_key, position) < chosen_below)
        for place in range(first, chosen):
            own_key = _nth(item_key, positions[place])
            kind, hides_affixes = _fraction(own_key, 0), _fraction(own_key, 1) >= keep_affixes
            action = MASKED if kind < masked else REPLACED
            actions[place] = (action + AFFIXES_HIDDEN * hides_affixes) * (kind < hidden)
            if masked <= kind < hidden:
                for column, ids in enumerate(ordinary):
                    pick = int(_fraction(own_key, 2 + column) * len(ids))
                    replacements[replaced, column] = ids[pick]
                replaced += 1
        sizes[item + 1, 0], sizes[item + 1, 1] = chosen, replaced
    return positions[:chosen].copy(), actions[:chosen].copy(), replacements[:replaced].copy(), sizes
