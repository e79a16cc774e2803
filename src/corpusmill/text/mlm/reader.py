"""Reading text/mlm, a folder that can be moved whole:

index.json                                 `MlmIndex`
items/CORPUS/SHARD/SPLIT.safetensors       `Positions`
masks/EPOCH/CORPUS/SHARD/SPLIT.safetensors `Masks`
vocab/                                     the vocabularies, to name ids and to encode new text
summary.json                               how full the items are, and the rates of the masks
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import TypeAdapter

from corpusmill.config.text.section import MaskingSettings, Sampling
from corpusmill.corpora.text.randomness import nth
from corpusmill.files import read_versioned, write_json
from corpusmill.formats.arrays import Ints
from corpusmill.hashing import stable_fraction, stable_int
from corpusmill.text.mlm.item import Item, cut_item
from corpusmill.text.mlm.masking import Masker, Masks
from corpusmill.text.mlm.positions import Positions
from corpusmill.text.mlm.schema import Schema

T = TypeVar("T")

VERSION = 1

_RESTARTS_ANYWHERE = 0.8  # The other random restarts are at the start of a document.
_MAX_OPEN_FILES = 192  # Each mapping holds a descriptor, and some systems allow only 256.


@dataclass(frozen=True)
class MlmIndex:
    schema: Schema
    masking: MaskingSettings
    sampling: Sampling
    seed: int
    epochs: int
    """The masks of this many epochs are stored, for `seed`."""
    shards: dict[str, dict[str, int]]
    """For each split, the number of items in each file that has any, by its path in `items`."""

    def save(self, path: Path) -> None:
        write_json(
            path, {"version": VERSION} | TypeAdapter(MlmIndex).dump_python(self, mode="json")
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_versioned(folder / "index.json", "masked-LM items", VERSION)
        return TypeAdapter(cls).validate_python(saved)


class ItemReader:
    """The items of one split, numbered through its shards."""

    def __init__(self, folder: Path, index: MlmIndex, split: str, seed: int) -> None:
        self.folder, self.index, self.split, self.seed = folder, index, split, seed
        self.files = list(index.shards[split])
        self.offsets = [0, *accumulate(index.shards[split].values())]
        self._masker = Masker(index.masking, index.schema)
        self._open: dict[tuple[str, ...], Any] = {}

    def __len__(self) -> int:
        return self.offsets[-1]

    def __getstate__(self) -> dict[str, Any]:
        """A worker maps the files for itself; pickling the arrays would copy them."""
        return vars(self) | {"_open": {}}

    def unmasked(self, number: int, epoch: int) -> Item:
        text, first, end = self._sentences(number, epoch)
        return cut_item(text, first, end, self.index.schema)

    def stems(self, number: int, epoch: int) -> Ints:
        """An item's stems after its `<CLS>`, without the cost of cutting the rest."""
        text, first, end = self._sentences(number, epoch)
        return text.stems[text.sentence_offsets[first] : text.sentence_offsets[end]]

    def masked(self, numbers: Sequence[int], epoch: int) -> list[Item]:
        items = [self.unmasked(number, epoch) for number in numbers]
        if self.seed == self.index.seed and epoch < self.index.epochs:
            for item, (file, place) in zip(items, map(self._locate, numbers), strict=True):
                item.mask = self._mapped(Masks.load, "masks", str(epoch), file)[place]
        elif items:
            masks = self.draw([item.stems[1:] for item in items], numbers, epoch)
            for item, mask in zip(items, masks, strict=True):
                item.mask = mask
        return items

    def draw(self, stems: Sequence[Ints], numbers: Sequence[int], epoch: int) -> Masks:
        """The masks of these items, for storing and for reading alike."""
        epoch_key = np.array([stable_int("mask", self.seed, self.split, epoch)], np.uint64)
        return self._masker.draw(stems, nth(epoch_key, np.asarray(numbers)))

    def _sentences(self, number: int, epoch: int) -> tuple[Positions, int, int]:
        """An item's shard, its first sentence and the one after its last."""
        file, place = self._locate(number)
        text = self._mapped(Positions.load, "items", file)
        if self.index.sampling == "random_restart" and self.split == "train":
            return text, *self._restart(text, number, epoch)
        return text, text.item_offsets.item(place), text.item_offsets.item(place + 1)

    def _restart(self, text: Positions, number: int, epoch: int) -> tuple[int, int]:
        """As many sentences as fit, from a random one of the item's shard."""
        kind, pick = (stable_fraction(use, self.seed, epoch, number) for use in ("kind", "pick"))
        offsets = text.sentence_offsets
        if kind < _RESTARTS_ANYWHERE:
            first = int(pick * (len(offsets) - 1))
        else:
            first = int(text.document_starts[int(pick * len(text.document_starts))])
        limit = offsets[first] + self.index.schema.max_seq_len - 1
        return first, int(np.searchsorted(offsets, limit, "right")) - 1

    def _locate(self, number: int) -> tuple[str, int]:
        shard = bisect_right(self.offsets, number) - 1
        return self.files[shard], number - self.offsets[shard]

    def _mapped(self, load: Callable[[Path], T], *path: str) -> T:
        if (content := self._open.get(path)) is None:
            if len(self._open) >= _MAX_OPEN_FILES:
                self._open.clear()
            content = self._open[path] = load(self.folder.joinpath(*path))
        return content
