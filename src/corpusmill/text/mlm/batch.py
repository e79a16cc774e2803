"""A batch, as the arguments of KinyaBERT's model."""

import math
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from corpusmill.formats.arrays import Ints
from corpusmill.runtime.compiled import kernel
from corpusmill.text.mlm.schema import Schema

_INPUTS = (
    *("args", "rel_pos_arr", "tokens_lengths", "input_sequence_lengths"),
    *("pos_tags", "stems", "afsets", "affixes", "predicted_tokens_idx"),
)
_FORWARD = (
    *_INPUTS,
    *("predicted_tokens_affixes_idx", "predicted_stems", "predicted_afsets"),
    "predicted_affixes_prob",
)
_spare: deque[np.ndarray] = deque(maxlen=1)


@dataclass(frozen=True, eq=False)
class Batch:
    """N sequences of L positions in all, unpadded, of which P are predicted and Q of those have
    affixes. S is the longest sequence. What a switch turns off is None.

    The two large arguments are made when first read, on the batch's device, so that they never
    travel between processes or devices.

    It also reads like a dictionary, for `model(**batch)`. It is no `Mapping`, because trainers
    would take that apart and guess the batch's size from its first tensor.
    """

    args: ClassVar[None] = None
    """The model's options, which a batch does not know."""
    return_loss: ClassVar[bool] = True
    """Hugging Face's `Trainer` gets this, to evaluate a loss although there are no `labels`."""

    schema: Schema
    tokens_lengths: list[int]
    """L: the number of affixes at each position."""
    input_sequence_lengths: list[int]
    pos_tags: Tensor
    stems: Tensor
    afsets: Tensor | None
    affixes: Tensor
    predicted_tokens_idx: Tensor
    """P: each is sequence x S + position."""
    predicted_tokens_affixes_idx: Tensor | None
    """Q: indexes into the predictions."""
    predicted_stems: Tensor
    predicted_afsets: Tensor | None
    predicted_affixes: Tensor | None
    """The affixes of the Q predictions, end to end."""
    predicted_tokens_affixes_lengths: Tensor | None
    relations: Tensor | None
    """The flat indexes of the nonzero entries of `rel_pos_arr`, above their values."""

    @cached_property
    def rel_pos_arr(self) -> Tensor | None:
        """N x max_seq_len x max_seq_len: rows of the relative-position table, or 0."""
        if self.relations is None:
            return None
        shape = len(self.input_sequence_lengths), self.schema.max_seq_len, self.schema.max_seq_len
        size = math.prod(shape)
        table = _recycled_zeros(size) if self.relations.is_cpu else self.relations.new_zeros(size)
        return table.scatter_(0, self.relations[0], self.relations[1]).view(shape)

    @cached_property
    def predicted_affixes_prob(self) -> Tensor | None:
        """Q x `schema.affix_rows`: each row shares 1 evenly among a word's affixes."""
        affixes, lengths = self.predicted_affixes, self.predicted_tokens_affixes_lengths
        if affixes is None or lengths is None:
            return None
        if affixes.is_cpu:
            table = np.zeros((len(lengths), self.schema.affix_rows), np.float32)
            _share_out(affixes.numpy(), lengths.numpy(), table)
            return torch.from_numpy(table)
        rows = torch.repeat_interleave(lengths, output_size=len(affixes))
        shares = torch.zeros(len(lengths), self.schema.affix_rows, device=affixes.device)
        shares.view(-1).index_add_(0, rows * self.schema.affix_rows + affixes, 1 / lengths[rows])
        return shares

    def to(self, device: torch.device | str | int, non_blocking: bool = False) -> Self:
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        """What `DataLoader(pin_memory=True)` calls."""
        return self._map(Tensor.pin_memory)

    def forward_args(self, args: Any = None) -> tuple[Any, ...]:
        """For `model(*batch.forward_args(args))`, where `args` are the model's options."""
        return (args, *(self[name] for name in _FORWARD[1:]))

    def predict_args(
        self, args: Any = None, max_predict_affixes: int = 8, proposed_stem_ids: Any = None
    ) -> tuple[Any, ...]:
        """For `model.predict(*batch.predict_args(args))`."""
        return (args, *(self[name] for name in _INPUTS[1:]), max_predict_affixes, proposed_stem_ids)

    def to_reference(self) -> tuple[Any, ...]:
        """The tuple that KinyaBERT's `morpho_seq_collate_wrapper` returns."""
        longest = max(self.input_sequence_lengths)
        return (
            list(self.input_sequence_lengths),
            None if self.rel_pos_arr is None else self.rel_pos_arr.cpu().numpy(),
            *map(_listed, (self.pos_tags, self.stems, self.afsets, self.affixes)),
            list(self.tokens_lengths),
            *map(_listed, (self.predicted_stems, self.predicted_afsets, self.predicted_affixes)),
            [(index % longest, index // longest) for index in self.predicted_tokens_idx.tolist()],
            _listed(self.predicted_tokens_affixes_idx),
            _listed(self.predicted_tokens_affixes_lengths),
        )

    def keys(self) -> tuple[str, ...]:
        return _FORWARD

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((name, self[name]) for name in self)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self, name, default)

    def __getitem__(self, name: str) -> Any:
        if name not in _FORWARD:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(_FORWARD)

    def __len__(self) -> int:
        return len(_FORWARD)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        changed: dict[str, Any] = {k: change(v) for k, v in values.items() if torch.is_tensor(v)}
        return replace(self, **changed)


@kernel
def _share_out(affixes: Ints, lengths: Ints, table: np.ndarray) -> None:
    start = 0
    for row, length in enumerate(lengths):
        for affix in affixes[start : start + length]:
            if not 0 <= affix < table.shape[1]:
                raise IndexError("An affix to predict is not in the vocabulary.")
            table[row, affix] += np.float32(1) / np.float32(length)
        start += length


def _recycled_zeros(size: int) -> Tensor:
    """In the memory of an earlier table that nothing refers to any more, if there is one.

    Clearing tens of megabytes costs a fraction of getting them anew from the system.
    """
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if len(memory) < 8 * size:
        memory = np.empty(8 * size, np.uint8)
    memory[: 8 * size].fill(0)
    table = memory[: 8 * size].view(np.int64)
    weakref.finalize(table, _spare.append, memory)  # The tensor and its views keep `table` alive.
    return torch.from_numpy(table)


def _listed(tensor: Tensor | None) -> list[int]:
    return [] if tensor is None else tensor.tolist()
