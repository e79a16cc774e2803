"""A PyTorch dataset of frames that are spliced as they are fetched."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.egs.labels import as_array, read_alignment
from corpusmill.formats.kaldi.tables.cmvn import Normalization, read_normalization
from corpusmill.formats.kaldi.tables.cursor import shown
from corpusmill.formats.kaldi.tables.reader import Fetcher, by_key, read_index, read_pairs
from corpusmill.formats.kaldi.tables.specifiers import Location
from corpusmill.formats.kaldi.tables.streams import Streams
from corpusmill.speech.splice.class_ids import class_id_type
from corpusmill.speech.splice.frames import frame_indices, window_rows
from corpusmill.speech.splice.stored import StoredMatrices

__all__ = ["Location", "Normalization", "SplicedFrames", "StoredUtterance"]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class StoredUtterance:
    id: str
    features: Location
    alignment: Location
    normalization: Normalization | None = None
    """Utterances may share one, as those of a speaker do."""


class SplicedFrames(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    """Every frame of some utterances, as (spliced float32 features, int64 label).

    Features are memory-mapped. An array of indices or a slice fetches a batch in one step.
    """

    def __init__(
        self, utterances: Sequence[StoredUtterance], left: int = 5, right: int = 5
    ) -> None:
        if left < 0 or right < 0:
            raise UserError(f"Contexts cannot be negative: left is {left} and right {right}.")
        self.left, self.right = left, right
        self.utterances = [utterance.id for utterance in utterances]
        self._features = StoredMatrices([(os.fsencode(u.id), u.features) for u in utterances])
        self.dim = (left + 1 + right) * self._features.dim
        """The width of a spliced frame."""
        self.starts = np.concatenate([[0], self._features.lengths.cumsum()])
        """The index of each utterance's first frame, and then the number of frames."""
        self.labels = _load_labels(utterances, self._features.lengths)
        """Every frame's label, in the narrowest type that fits."""
        self._norm_of, self._norms = _stack_normalizations(utterances, self._features.dim)

    @classmethod
    def from_scp(
        cls,
        feats: str | Path,
        ali: str | Path,
        left: int = 5,
        right: int = 5,
        *,
        utterances: Iterable[str] | None = None,
        cmvn: str | Path | None = None,
        utt2spk: str | Path | None = None,
    ) -> Self:
        """Open Kaldi script files.

        Args:
            utterances: the ones to take, in this order. By default, all that `ali` lists.
            cmvn: statistics with which to normalise the mean and the variance.
            utt2spk: needed if `cmvn` is keyed by speaker.
        """
        features, alignments = read_index(feats), read_index(ali)
        keys = list(alignments if utterances is None else map(os.fsencode, utterances))
        norms = _read_normalizations(keys, cmvn, utt2spk) if cmvn else {}
        stored = [
            StoredUtterance(
                os.fsdecode(key),
                _entry(features, key, feats),
                _entry(alignments, key, ali),
                norms.get(key),
            )
            for key in keys
        ]
        return cls(stored, left, right)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> tuple[torch.Tensor, torch.Tensor]:
        positions = frame_indices(index, len(self))
        frames = positions.ravel()
        owners = np.searchsorted(self.starts, frames, side="right") - 1
        last = self._features.lengths[owners] - 1
        rows = window_rows(frames - self.starts[owners], 0, last, self.left, self.right)
        values = self._features.gather(owners, rows)
        if self._norms is not None:
            norms = self._norms[self._norm_of[owners]]
            values -= norms[:, :1]
            values *= norms[:, 1:]
        labels = self.labels[frames].astype(np.int64).reshape(positions.shape)
        spliced = values.reshape(*positions.shape, self.dim)
        return torch.from_numpy(spliced), torch.from_numpy(labels)

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """What a `DataLoader` calls to fetch a batch."""
        return list(zip(*self[indices], strict=True))


def _load_labels(utterances: Sequence[StoredUtterance], lengths: NDArray[np.int64]) -> NDArray[Any]:
    pieces = [np.empty(0, np.uint8)]
    with Fetcher(Streams(allow_commands=False), read_alignment) as fetcher:
        for utterance, length in zip(utterances, lengths, strict=True):
            labels = as_array(fetcher.require(os.fsencode(utterance.id), utterance.alignment))
            if len(labels) != length:
                raise UserError(
                    f"{utterance.id!r} has {length} frames in {utterance.features.name} and "
                    f"{len(labels)} labels in {utterance.alignment.name}. Align these features."
                )
            pieces.append(labels.astype(class_id_type(int(labels.max(initial=0)) + 1)))
    return np.concatenate(pieces)


def _stack_normalizations(
    utterances: Sequence[StoredUtterance], dim: int
) -> tuple[NDArray[np.intp], NDArray[np.float32] | None]:
    """Each utterance's row in a table of the distinct (mean, scale), if any has one."""
    rows: dict[Normalization | None, int] = {None: 0}
    row_of = np.array([rows.setdefault(u.normalization, len(rows)) for u in utterances], np.intp)
    table = [(n.mean, n.scale) if n else (np.zeros(dim), np.ones(dim)) for n in rows]
    if wrong := {len(vector) for pair in table for vector in pair} - {dim}:
        raise UserError(f"A normalisation has {wrong.pop()} dimensions, and the features {dim}.")
    return row_of, np.array(table, np.float32) if len(rows) > 1 else None


def _read_normalizations(
    keys: Sequence[bytes], cmvn: str | Path, utt2spk: str | Path | None
) -> dict[bytes, Normalization]:
    streams = Streams(allow_commands=False)
    owners = list(keys)
    if utt2spk:
        speakers = by_key(read_pairs(streams, str(utt2spk)), str(utt2spk))
        owners = [_entry(speakers, key, utt2spk) for key in keys]
    index = read_index(cmvn)
    hint = "" if utt2spk else " If it is keyed by speaker, pass utt2spk too."
    with Fetcher(streams, read_normalization) as fetcher:
        norms = {o: fetcher.require(o, _entry(index, o, cmvn, hint)) for o in dict.fromkeys(owners)}
    return {key: norms[owner] for key, owner in zip(keys, owners, strict=True)}


def _entry(table: dict[bytes, T], key: bytes, path: str | Path, hint: str = "") -> T:
    if key not in table:
        raise UserError(f"{path} has no entry for {shown(key)}.{hint}")
    return table[key]
