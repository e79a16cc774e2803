"""Kaldi's compressed matrices, many of one shape at a time.

    token  payload after the header                    a code stands for
    CM     4 uint16 anchors a column, then its uint8s  a point between two of the anchors
    CM2    uint16, row by row                          minimum + code * range / 65535
    CM3    uint8, row by row                           minimum + code * range / 255

Each step has the precision that it has in Kaldi, so that every value agrees. `compressor` writes
the first two forms.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

TOKENS = (b"CM", b"CM2", b"CM3")
HEADER_BYTES = 16

_MAX_CM2_ROWS = 8
_ANCHOR_CODES = np.array([0, 64, 192, 255])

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
