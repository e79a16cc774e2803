"""Finding the sentences that share a key, on disk and so in bounded memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpusmill.corpora.text.randomness import Keys
from corpusmill.formats.arrays import Ints

_FAN_BITS = 6
_BUCKET_RECORDS = 500_000
_RECORD = np.dtype([("key", "<u8"), ("number", "<i8")])


@dataclass(frozen=True)
class Groups:
    """Sentences in order of their keys, and then of their numbers. Each key has two or more."""

    keys: Keys
    numbers: Ints

    @property
    def starts(self) -> Ints:
        return np.flatnonzero(np.append(True, self.keys[1:] != self.keys[:-1]))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.keys))


class GroupFile:
    """It can be read any number of times, in parts that each hold whole groups."""

    def __init__(self, keyed: Iterable[tuple[Keys, Ints]], scratch: Path) -> None:
        self._path, self._sizes = scratch / "groups", []
        records = (np.rec.fromarrays(pair, _RECORD) for pair in keyed)
        with self._path.open("wb") as file:
            for bucket in _buckets(records, scratch / "bucket", 64 - _FAN_BITS):
                if len(shared := _shared(bucket)):
                    file.write(shared.tobytes())
                    self._sizes.append(len(shared))

    def __iter__(self) -> Iterator[Groups]:
        with self._path.open("rb") as file:
            for size in self._sizes:
                records = np.fromfile(file, _RECORD, size)
                yield Groups(records["key"], records["number"])


def _buckets(parts: Iterable[np.ndarray], stem: Path, shift: int) -> Iterator[np.ndarray]:
    """Deal records by some bits of their keys, and deal again each bucket that is too large."""
    paths = [stem.with_name(f"{stem.name}-{number}") for number in range(1 << _FAN_BITS)]
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for records in parts:
            places = (records["key"] >> shift).astype(np.uint8) % len(files)
            dealt = np.asarray(records)[np.argsort(places, kind="stable")]
            ends = np.cumsum(np.bincount(places, minlength=len(files)))
            for file, part in zip(files, np.split(dealt, ends[:-1]), strict=True):
                file.write(part.tobytes())
    for path in paths:
        if path.stat().st_size > _BUCKET_RECORDS * _RECORD.itemsize and shift >= _FAN_BITS:
            yield from _buckets(_in_parts(path), path, shift - _FAN_BITS)
        else:
            yield np.fromfile(path, _RECORD)
        path.unlink()


def _in_parts(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while len(records := np.fromfile(file, _RECORD, _BUCKET_RECORDS // 4)):
            yield records


def _shared(records: np.ndarray) -> np.ndarray:
    """Those whose key another sentence has too."""
    records = _in_company(records[np.argsort(records["key"])])
    records = records[np.lexsort((records["number"], records["key"]))]
    is_new = np.append(True, records[1:] != records[:-1])[: len(records)]
    return _in_company(records[is_new])


def _in_company(records: np.ndarray) -> np.ndarray:
    is_same = records["key"][1:] == records["key"][:-1]
    return records[(np.append(False, is_same) | np.append(is_same, False))[: len(records)]]
