"""Kaldi's compressed matrices, many of one shape at a time.

    token  payload after the header                    a code stands for
    CM     4 uint16 anchors a column, then its uint8s  a point between two of the anchors
    CM2    uint16, row by row                          minimum + code * range / 65535
    CM3    uint8, row by row                           minimum + code * range / 255

Each step has the precision that it has in Kaldi, so that every byte agrees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.kaldi.cursor import FormatError

TOKENS = (b"CM", b"CM2", b"CM3")
HEADER_BYTES = 16

_MAX_CM2_ROWS = 8
_MAX_NETWORK_ROWS, _MIN_NETWORK_COLUMNS = 32, 2048
_ANCHOR_CODES = np.array([0, 64, 192, 255])
# In float32, adding this and truncating gives what adding 0.5 gives in float64.
_ALMOST_HALF = np.nextafter(np.float32(0.5), np.float32(0))

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Shape:
    """All that decides the layout of a compressed matrix."""

    token: bytes
    rows: int
    columns: int

    @property
    def size(self) -> int:
        """In bytes, from the end of the token."""
        return HEADER_BYTES + payload_bytes(self.token, self.rows, self.columns)

    @cached_property
    def dtype(self) -> np.dtype:
        header = [("minimum", "<f4"), ("range", "<f4"), ("rows", "<i4"), ("columns", "<i4")]
        if self.token == b"CM":
            anchors = ("anchors", "<u2", (self.columns, 4))
            return np.dtype([*header, anchors, ("codes", "u1", (self.columns, self.rows))])
        code = "<u2" if self.token == b"CM2" else "u1"
        return np.dtype([*header, ("codes", code, (self.rows, self.columns))])


def payload_bytes(token: bytes, rows: Any, columns: Any) -> Any:
    """The size after the header, of one matrix or of an array of them."""
    return columns * (rows + 8 if token == b"CM" else 2 * rows if token == b"CM2" else rows)


def automatic_shape(rows: int, columns: int) -> Shape:
    """The form that Kaldi picks. With few rows, it stores no anchors for each column."""
    return Shape(b"CM2" if rows <= _MAX_CM2_ROWS else b"CM", rows, columns)


def compress(values: Floats, out: NDArray[np.void]) -> None:
    """Fill `out`, of the `automatic_shape`'s dtype, from `values[row, matrix, column]`.

    Rows come first so that what belongs to a column broadcasts along long, contiguous runs.
    """
    rows, _, columns = values.shape
    minimum, extent = _value_range(values)
    out["minimum"], out["range"], out["rows"], out["columns"] = minimum, extent, rows, columns
    minimum, extent = (np.repeat(v[:, None], columns, axis=1) for v in (minimum, extent))
    if rows <= _MAX_CM2_ROWS:
        out["codes"] = _to_uint16(values, minimum, extent).transpose(1, 0, 2)
        return
    ordered = _sorted_rows(values)
    quartiles = np.stack([ordered[row] for row in (0, rows // 4, 3 * (rows // 4), -1)])
    anchors = _spread(_to_uint16(quartiles, minimum, extent))
    out["anchors"] = anchors.transpose(1, 2, 0)
    out["codes"] = _to_uint8(values, decode_anchors(anchors, minimum, extent)).transpose(1, 2, 0)


def decompress(matrices: NDArray[np.void]) -> Floats:
    """The values of an array of some `Shape.dtype`, as `values[matrix, row, column]`."""
    minimum, extent = matrices["minimum"][:, None, None], matrices["range"][:, None, None]
    if "anchors" not in (matrices.dtype.names or ()):
        return decode_linear(matrices["codes"], minimum, extent)
    anchors = decode_anchors(matrices["anchors"], minimum, extent)
    return decode_piecewise(matrices["codes"], anchors).transpose(0, 2, 1)


@np.errstate(all="ignore")
def decode_linear(codes: NDArray[np.unsignedinteger], minimum: Floats, extent: Floats) -> Floats:
    step = (extent.astype(np.float64) * (1 / np.iinfo(codes.dtype).max)).astype(np.float32)
    return minimum + codes * step


@np.errstate(all="ignore")
def decode_anchors(codes: NDArray[np.uint16], minimum: Floats, extent: Floats) -> Floats:
    return minimum + extent * np.float32(1 / 65535) * codes


@np.errstate(all="ignore")
def decode_piecewise(codes: NDArray[np.uint8], anchors: Floats) -> Floats:
    """Decode `codes[..., row]` between `anchors[..., 4]`."""
    segment = (codes > 64).astype(np.intp) + (codes > 192)
    position = segment + np.arange(0, anchors.size, 4).reshape(*anchors.shape[:-1], 1)
    low, high = anchors.take(position), anchors.take(position + 1)
    steps = (codes - _ANCHOR_CODES[segment]).astype(np.float32)
    return (low + (high - low) * steps * (1 / np.diff(_ANCHOR_CODES))[segment]).astype(np.float32)


@np.errstate(all="ignore")
def _value_range(values: Floats) -> tuple[Floats, Floats]:
    minimum, maximum = values.min(axis=0).min(axis=1), values.max(axis=0).max(axis=1)
    if (zero := minimum == 0).any():  # Of 0.0 and -0.0, Kaldi keeps whichever it meets first.
        flat = values[:, zero].transpose(1, 0, 2).reshape(zero.sum(), -1)
        minimum[zero] = flat[np.arange(len(flat)), flat.argmin(axis=1)]
    widened = (minimum + (1 + np.abs(minimum, dtype=np.float64))).astype(np.float32)
    extent = np.where(maximum == minimum, widened, maximum) - minimum
    if not np.isfinite(extent).all():
        raise FormatError("features that are NaN, infinite or too far apart cannot be compressed")
    return minimum, extent


def _sorted_rows(values: Floats) -> Sequence[Floats]:
    """Sort each column. For a few rows, exchanging whole rows beats sorting each tiny column."""
    if len(values) > _MAX_NETWORK_ROWS or values[0].size < _MIN_NETWORK_COLUMNS:
        return list(np.sort(values, axis=0))
    rows, spare = list(values.copy()), np.empty_like(values[0])
    for low, high in _sorting_network(len(rows)):
        np.minimum(rows[low], rows[high], out=spare)
        np.maximum(rows[low], rows[high], out=rows[high])
        rows[low], spare = spare, rows[low]
    return rows


@cache
def _sorting_network(size: int) -> list[tuple[int, int]]:
    """Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2, algorithm M)."""
    powers = [1 << bit for bit in reversed(range((size - 1).bit_length()))]
    exchanges = []
    for p in powers:
        for distance, phase in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            exchanges += [(i, i + distance) for i in range(size - distance) if i & p == phase]
    return exchanges


def _to_uint16(values: Floats, minimum: Floats, extent: Floats) -> NDArray[np.uint16]:
    scaled = (values - minimum) / extent * np.float32(65535)
    return (scaled + np.float64(0.499)).astype(np.uint16)


def _spread(anchors: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Make each column's four anchors strictly increasing."""
    for index in range(4):
        lowest = anchors[index - 1] + 1 if index else 0
        anchors[index] = np.minimum(np.maximum(anchors[index], lowest), 65532 + index)
    return anchors


@np.errstate(all="ignore")
def _to_uint8(values: Floats, anchors: Floats) -> NDArray[np.uint8]:
    """Add up how far each value gets through the three segments, so that no branch is needed."""
    gaps = np.diff(anchors, axis=0)
    # Anchors can coincide once decoded. Kaldi then skips an inner segment but not the last.
    gaps[2][gaps[2] == 0] = np.inf
    codes = np.zeros(values.shape, np.uint8)
    progress = np.empty_like(values)
    for low, gap, steps in zip(anchors, gaps, np.diff(_ANCHOR_CODES).tolist(), strict=False):
        np.subtract(values, low, out=progress)
        progress /= gap
        if not gap.all():
            progress[np.isnan(progress)] = 1
        progress.clip(0, 1, out=progress)
        progress *= steps
        progress += _ALMOST_HALF
        codes += progress.astype(np.uint8)
    return codes
