"""One vocabulary: names, their ids and their counts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints
from corpusmill.text.vocab.tables import (
    counts_file,
    ids_file,
    read_table,
    whole_number,
    write_table,
)

PAD, EOT, CLS, SEP, MSK, UNK = "<PAD>", "<EOT>", "<CLS>", "<SEP>", "<MSK>", "<UNK>"

# With these, ordinary ids start where KinyaBERT's do: at 7 and at 5.
WORD_SPECIALS = ("<RESERVED>", EOT, CLS, SEP, MSK, UNK)
MORPHEME_SPECIALS = ("<RESERVED>", EOT, MSK, UNK)

_MAX_ID = 9_999_999
_SUBSAMPLING_THRESHOLD = 1e-3
_SUBSAMPLING_FLOOR = 1e-5


@dataclass(frozen=True, eq=False)
class Vocabulary:
    names: list[str]
    """By id. Id 0 is padding, so an embedding needs `len(names)` rows."""
    counts: Ints

    def __len__(self) -> int:
        """Without the padding."""
        return len(self.names) - 1

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.names[1:], range(1, len(self.names)), strict=True))

    @cached_property
    def is_special(self) -> NDArray[np.bool_]:
        """By id: whether it is padding, `<UNK>`, a token before that, or one of the markers."""
        special = np.arange(len(self.names)) <= self.ids[UNK]
        special[[self.ids[name] for name in WORD_SPECIALS if name in self.ids]] = True
        return special

    def encode(self, names: Collection[str], numbered: bool = False) -> Ints:
        """The ids of a text's names, or of its `numbered` ids. Text cannot hold a special token,
        so one of those is `<UNK>`, as is whatever the vocabulary lacks."""
        if numbered:
            ids = np.array([int(name or 0) for name in names], np.int64)
            ids[ids > len(self)] = 0
        else:
            ids = np.array([self.ids.get(name, 0) for name in names], np.int64)
        return np.where(self.is_special[ids], self.ids[UNK], ids)

    def subsampling_weights(self) -> NDArray[np.float64]:
        """word2vec's weight of keeping a token, by id. Special tokens get the lowest."""
        weights = self._weights_by_count()
        return np.where(self.is_special, weights[1:].min(), weights)

    @property
    def highest_weight(self) -> float:
        """That of the rarest token, special or not."""
        return float(self._weights_by_count()[1:].max())

    def _weights_by_count(self) -> NDArray[np.float64]:
        shares = self.counts / max(1, self.counts.sum()) + _SUBSAMPLING_FLOOR
        return (np.sqrt(shares / _SUBSAMPLING_THRESHOLD) + 1) * (_SUBSAMPLING_THRESHOLD / shares)

    def save(self, folder: Path, prefix: str) -> None:
        counts = zip(self.names[1:], self.counts[1:].tolist(), strict=True)
        write_table(folder / ids_file(prefix), self.ids.items())
        write_table(folder / counts_file(prefix), counts)

    @classmethod
    def of(cls, ids: Mapping[str, int], counts: Mapping[str, int]) -> Self:
        """An id without a name is named `?:ID`, and a name without a count has 0."""
        by_id = dict(zip(ids.values(), ids, strict=True)) | {0: PAD}
        names = [by_id.get(id_) or f"?:{id_}" for id_ in range(max(by_id) + 1)]
        return cls(names, np.array([counts.get(name, 0) for name in names], np.int64))

    @classmethod
    def read(cls, ids_path: Path, counts_path: Path, needs: Sequence[str]) -> Self:
        ids = read_ids(ids_path)
        if missing := [name for name in needs if name not in ids]:
            raise UserError(f"{ids_path} lacks {' and '.join(missing)}.")
        counts = read_table(counts_path, whole_number, ("a name", "its count"))
        if not counts.keys() <= ids.keys():
            stray = next(name for name in counts if name not in ids)
            raise UserError(f"{counts_path} counts {stray!r}, which has no id in {ids_path.name}.")
        return cls.of(ids, counts)


def read_ids(path: Path) -> dict[str, int]:
    ids = read_table(path, int, ("a name", "its id"))
    seen = set()
    for name, id_ in ids.items():
        if id_ in seen or not 1 <= id_ <= _MAX_ID:
            raise UserError(
                f"{path}: {name!r} has id {id_}. Ids must differ, and run from 1 to {_MAX_ID}."
            )
        seen.add(id_)
    return ids
