"""The PyTorch dataset over text/mlm."""

import operator
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import Dataset

from corpusmill.errors import UserError
from corpusmill.runtime.allocator import keep_freed_memory
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.vocab.vocabularies import Vocabularies

_COUNTING = -1


class MlmDataset(Dataset[Item]):
    """The items of a build's `text/mlm`, to be batched by `collate`.

    An item's mask depends only on `seed`, the epoch and the item's index. Without a `seed`, the
    build's is used. With `masked=False`, nothing is hidden or predicted.

    Until `set_epoch` is called, a training item's epoch is the number of times that DataLoaders
    have fetched it. So masks are fresh behind a `Subset`, which hides `set_epoch` from a trainer.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        seed: int | None = None,
        *,
        split: Literal["train", "held_out"] = "train",
        masked: bool = True,
    ) -> None:
        folder = Path(folder).absolute()
        index = MlmIndex.load(folder)
        if split not in index.shards:
            raise UserError(f"There is no split {split!r}, only {' and '.join(index.shards)}.")
        if not index.shards[split]:
            raise UserError(f"{folder} has no {split} items. Raise text.mlm.held_out.")
        seed = index.seed if seed is None else operator.index(seed)
        self._reader = ItemReader(folder, index, split, seed)
        self._masked = masked
        keep_freed_memory()
        # Both are shared with a DataLoader's workers, persistent or not.
        self._epoch = torch.tensor(_COUNTING if split == "train" else 0).share_memory_()
        self._fetches = torch.zeros(len(self), dtype=torch.int32).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._epoch.share_memory_()
        self._fetches.share_memory_()

    @property
    def schema(self) -> Schema:
        """The sizes of a model's embeddings, and the switches of the build."""
        return self._reader.index.schema

    @cached_property
    def vocabularies(self) -> Vocabularies:
        return Vocabularies.load(self._reader.folder / "vocab")

    def set_epoch(self, epoch: int) -> None:
        """Choose the masks. Call it before iterating over a DataLoader, not while."""
        if operator.index(epoch) < 0:
            raise UserError(f"Epochs count from 0, so {epoch} is not one.")
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return len(self._reader)

    def __getitem__(self, index: int) -> Item:
        return self._read([range(len(self))[index]], max(0, int(self._epoch)))[0]

    def __getitems__(self, indexes: Sequence[int]) -> list[Item]:
        """A DataLoader fetches a batch through this, so that its masks are drawn at once."""
        every = range(len(self))
        numbers = [every[index] for index in indexes]
        if (epoch := int(self._epoch)) != _COUNTING:
            return self._read(numbers, epoch)
        fetches = self._fetches.numpy()
        epochs = fetches[numbers]
        fetches[numbers] += 1
        items = {
            epoch: iter(self._read(np.compress(epochs == epoch, numbers).tolist(), epoch))
            for epoch in set(epochs.tolist())
        }
        return [next(items[epoch]) for epoch in epochs.tolist()]

    def _read(self, numbers: list[int], epoch: int) -> list[Item]:
        if self._masked:
            return self._reader.masked(numbers, epoch)
        return [self._reader.unmasked(number, epoch) for number in numbers]
