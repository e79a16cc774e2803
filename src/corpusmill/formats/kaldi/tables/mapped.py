"""Gathering scattered pieces of archives through memory maps."""

import mmap
import resource
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusmill.errors import UserError


class MappedArchives:
    """Maps each file on first use, in whichever process uses it, so a copy pickles small."""

    def __init__(self, names: Sequence[str]) -> None:
        self._paths = [Path(name).absolute() for name in names]
        self._versions = list(map(_version, self._paths))
        self._maps: dict[int, mmap.mmap] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_maps": {}}

    def gather(
        self, archives: NDArray[np.integer], offsets: NDArray[np.int64], dtype: np.dtype
    ) -> NDArray[Any]:
        """An item of `dtype` from each byte offset in `offsets[i]`, in archive `archives[i]`."""
        opaque = np.dtype((np.void, dtype.itemsize))
        items = np.empty(offsets.shape, opaque)
        for archive, members in groups(archives):
            items[members] = at_every_byte(self.content(archive), opaque)[offsets[members]]
        return np.frombuffer(items, dtype).reshape(offsets.shape + dtype.shape)

    def content(self, archive: int) -> mmap.mmap | bytes:
        if archive not in self._maps:
            # Each map holds a file open, and a corpus can have more archives than that allows.
            if len(self._maps) >= resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4 > 0:
                self._maps.popitem()
            path = self._paths[archive]
            if _version(path) != self._versions[archive]:
                raise UserError(f"{path} changed after the dataset was opened. Open it again.")
            if not self._versions[archive][0]:
                return b""  # An empty file cannot be mapped.
            with path.open("rb") as file:
                self._maps[archive] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._maps[archive]


def at_every_byte(buffer: Any, dtype: DTypeLike) -> NDArray[Any]:
    """A view whose item i starts at byte i, for reading and writing values that are not aligned."""
    return np.ndarray(len(buffer) - np.dtype(dtype).itemsize + 1, dtype, buffer, strides=1)


def groups(values: NDArray[Any]) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Each distinct value, with the positions that hold it."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(values)])
    members = (order[start:end] for start, end in pairwise([*starts.tolist(), len(values)]))
    return zip(ordered[starts].tolist(), members, strict=True)


def _version(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}.") from error
    return status.st_size, status.st_mtime_ns
