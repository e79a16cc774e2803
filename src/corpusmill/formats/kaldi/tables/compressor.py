"""Compressing windows of features as Kaldi does, in the forms that `compression` describes.

Each step has the precision that it has in Kaldi, so that every byte agrees. The loops are compiled,
and numba is slow to load, so import this module only when there is something to compress.
"""

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.tables.compression import Floats
from corpusmill.formats.kaldi.tables.cursor import FormatError
from corpusmill.formats.kaldi.tables.spans import Bytes
from corpusmill.runtime.compiled import kernel

Float = np.float32
Codes = NDArray[np.uint16]

_LANES = 512  # Columns worked on side by side: enough for vector instructions, and few for a cache.
_ZERO, _ONE, _STEP = np.float32(0), np.float32(1), np.float32(1 / 65535)
# In float32, adding this and truncating gives what adding 0.5 gives in float64.
_ALMOST_HALF = np.nextafter(np.float32(0.5), _ZERO)


def compress(features: Floats, firsts: Ints, rows: int, out: NDArray[np.void]) -> None:
    """Fill `out`, of the `automatic_shape`'s dtype, with `rows` rows from each of `firsts` on."""
    count, columns = len(firsts), features.shape[1]
    features = np.require(features, requirements=("C", "A", "W"))  # One type, compiled for once
    minima, extents = np.empty((2, count), np.float32)
    _find_ranges(features, firsts, rows, minima, extents)
    if not np.isfinite(extents).all():
        raise FormatError("features that are NaN, infinite or too far apart cannot be compressed")
    out["minimum"], out["range"], out["rows"], out["columns"] = minima, extents, rows, columns
    if "anchors" in (out.dtype.names or ()):
        anchors = np.empty((count, columns, 4), np.uint16)
        codes = np.empty((count, columns, rows), np.uint8)
        _encode_piecewise(features, firsts, minima, extents, anchors, codes)
        out["anchors"], out["codes"] = anchors, codes
    else:
        linear = np.empty((count, rows, columns), np.uint16)
        _encode_linear(features, firsts, minima, extents, linear)
        out["codes"] = linear


@kernel
def _find_ranges(
    features: Floats, firsts: Ints, rows: int, minima: Floats, extents: Floats
) -> None:
    """Compared as integers, whose loops are vectorised. A NaN lies at an end, and so is found."""
    ends = np.empty(2, np.float32)
    for matrix, first in enumerate(firsts):
        window = features[first : first + rows].ravel()
        bits = window.view(np.int32)
        least = most = _in_order(bits[0])
        for index in range(len(bits)):
            least, most = min(least, _in_order(bits[index])), max(most, _in_order(bits[index]))
        ends.view(np.int32)[0], ends.view(np.int32)[1] = _in_order(least), _in_order(most)
        low, high = ends[0], ends[1]
        if low == 0:  # Of 0.0 and -0.0, Kaldi takes whichever comes first.
            low = window[(window == 0).argmax()]
        if high == low:
            high = np.float32(low + (1.0 + abs(low)))
        minima[matrix], extents[matrix] = low, high - low


@kernel
def _in_order(bits: np.int32) -> np.int32:
    """From a float's bits to an integer that sorts as the float does, and back."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@kernel
def _to_uint16(value: Float, minimum: Float, extent: Float) -> np.int32:
    return np.int32((value - minimum) / extent * np.float32(65535) + 0.499)


@kernel
def _encode_linear(
    features: Floats, firsts: Ints, minima: Floats, extents: Floats, codes: Codes
) -> None:
    for matrix, first in enumerate(firsts):
        window, found = features[first:].ravel(), codes[matrix].ravel()
        minimum, extent = minima[matrix], extents[matrix]
        for index in range(len(found)):
            found[index] = _to_uint16(window[index], minimum, extent)


@kernel
def _encode_piecewise(
    features: Floats, firsts: Ints, minima: Floats, extents: Floats, anchors: Codes, codes: Bytes
) -> None:
    """A few matrices at a time are laid side by side, so that each column is a lane."""
    count, columns, rows = codes.shape
    step, network = max(1, _LANES // columns), _sorting_network(rows)
    for start in range(0, count, step):
        some = slice(start, start + step)
        lanes = _side_by_side(features, firsts[some], rows)
        scale = minima[some].repeat(columns), extents[some].repeat(columns)
        ordered = _sorted_codes(lanes, *scale, network)
        levels = _place_anchors(ordered, *scale, anchors[some].reshape(-1, 4))
        _interpolate(lanes, levels, codes[some].reshape(-1, rows))


@kernel
def _side_by_side(features: Floats, firsts: Ints, rows: int) -> Floats:
    columns = features.shape[1]
    lanes = np.empty((rows, len(firsts), columns), np.float32)
    for matrix, first in enumerate(firsts):
        for row in range(rows):
            source, target = features[first + row], lanes[row, matrix]
            for column in range(columns):
                target[column] = source[column]
    return lanes.reshape(rows, -1)


@kernel
def _sorting_network(rows: int) -> list[tuple[int, int]]:
    """Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2, algorithm M).

    Which rows it compares does not depend on their values, so it sorts all the lanes at once.
    """
    p = top = 1 << int(np.log2(rows - 1))
    pairs = []
    while p:
        q, phase, distance = top, 0, p
        while distance:
            for row in range(rows - distance):
                if row & p == phase:
                    pairs.append((row, row + distance))
            q, phase, distance = q // 2, p, q - p
        p //= 2
    return pairs


@kernel
def _sorted_codes(
    lanes: Floats, minima: Floats, extents: Floats, network: list[tuple[int, int]]
) -> Codes:
    """Coding keeps the order of values, and codes sort several times as fast."""
    codes = np.empty(lanes.shape, np.uint16)
    for row in range(len(lanes)):
        for lane in range(lanes.shape[1]):
            codes[row, lane] = _to_uint16(lanes[row, lane], minima[lane], extents[lane])
    for low, high in network:
        lows, highs = codes[low], codes[high]
        for lane in range(len(lows)):
            lows[lane], highs[lane] = min(lows[lane], highs[lane]), max(lows[lane], highs[lane])
    return codes


@kernel
def _place_anchors(ordered: Codes, minima: Floats, extents: Floats, anchors: Codes) -> Floats:
    """Make each lane's quartiles rise strictly. Returns the values that they stand for."""
    rows, width = ordered.shape
    levels, codes = np.empty((4, width), np.float32), np.full(width, -1, np.int32)
    for rank, row in enumerate((0, rows // 4, 3 * (rows // 4), rows - 1)):
        quartiles, level, most = ordered[row], levels[rank], np.int32(65532 + rank)
        for lane in range(width):
            codes[lane] = min(max(np.int32(quartiles[lane]), np.int32(codes[lane] + 1)), most)
            level[lane] = minima[lane] + extents[lane] * _STEP * np.float32(codes[lane])
        for lane in range(width):
            anchors[lane, rank] = codes[lane]
    return levels


@kernel
def _interpolate(lanes: Floats, levels: Floats, codes: Bytes) -> None:
    found = np.empty(lanes.shape, np.uint8)
    for row in range(len(lanes)):
        for lane in range(lanes.shape[1]):
            a, b, c, d = levels[0, lane], levels[1, lane], levels[2, lane], levels[3, lane]
            found[row, lane] = _to_uint8(lanes[row, lane], a, b, c, d)
    for row in range(len(lanes)):
        for lane in range(lanes.shape[1]):
            codes[lane, row] = found[row, lane]


@kernel
def _to_uint8(value: Float, a: Float, b: Float, c: Float, d: Float) -> np.int32:
    """Anchors can coincide once decoded. Kaldi then gives the segment's first code."""
    low, high, first, steps = c, d, np.int32(192), np.float32(63)
    if value < c:
        low, high, first, steps = b, c, np.int32(64), np.float32(128)
    if value < b:
        low, high, first, steps = a, b, np.int32(0), np.float32(64)
    share = (value - low) / (high - low)
    share = share if (share > _ZERO) & (high > low) else _ZERO
    share = share if share < _ONE else _ONE
    return np.int32(first + np.int32(share * steps + _ALMOST_HALF))
