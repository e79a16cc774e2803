"""Flat arrays: rows of unequal length, and files of arrays that are read by mapping them."""

import json
import mmap
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import save_file

from corpusmill.errors import UserError

T = TypeVar("T")
Ints = NDArray[np.integer[Any]]

_LENGTH_BYTES = 8
_DTYPES = {"U8": "u1", "U16": "<u2", "U32": "<u4", "I64": "<i8", "F64": "<f8"}


def offsets_of(lengths: ArrayLike) -> Ints:
    """Where each row starts when rows of these lengths lie end to end, then where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints, lengths: Ints, step: int = 1) -> Ints:
    """For each pair, `length` numbers from `start` on, end to end."""
    offsets = offsets_of(lengths) * step
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(0, offsets[-1], step)


def take_rows(values: Ints, lengths: Ints, rows: Ints) -> Ints:
    """The chosen rows of a table whose rows, of these `lengths`, lie end to end in `values`."""
    return values[ranges(offsets_of(lengths)[rows], lengths[rows])]


def split_rows(values: list[T], lengths: Ints) -> Iterator[list[T]]:
    return (values[start:end] for start, end in pairwise(offsets_of(lengths).tolist()))


def narrow(values: ArrayLike) -> Ints:
    """Counts or ids in the smallest type that holds them."""
    array = np.asarray(values)
    largest = int(array.max(initial=0))
    return array.astype(np.min_scalar_type(largest) if largest < 2**32 else np.int64, copy=False)


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """`save_file` streams, where `save` would hold two more copies of the arrays."""
    path.touch()
    mode = path.stat().st_mode  # The library's temporary file is readable only by its owner.
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
    path.chmod(mode)


def map_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read-only views of a safetensors file. That library's own NumPy reader would copy them."""
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        data_start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
        data = np.frombuffer(content, np.uint8, offset=data_start)
        return {
            name: data[slice(*entry["data_offsets"])]
            .view(_DTYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in json.loads(content[_LENGTH_BYTES:data_start]).items()
        }
    except (FileNotFoundError, ValueError, OverflowError) as error:
        raise UserError(f"{path} is missing or damaged ({error}). Build it again.") from error
