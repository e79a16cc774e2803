"""Kaldi's matrices and vectors of real numbers, in binary and in text."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.kaldi.tables import compression
from corpusmill.formats.kaldi.tables.compression import Floats, Shape
from corpusmill.formats.kaldi.tables.cursor import Cursor, FormatError, shown, sized_int

PLAIN_MATRICES: dict[bytes, np.dtype] = {b"FM": np.dtype("<f4"), b"DM": np.dtype("<f8")}
PLAIN_VECTORS: dict[bytes, np.dtype] = {b"FV": np.dtype("<f4"), b"DV": np.dtype("<f8")}
_MAX_VECTOR_VALUES = 2**22


def read_matrix(cursor: Cursor, binary: bool) -> NDArray[Any]:
    """A matrix in any form, as float32 unless it is stored as float64."""
    if not binary:
        return _parse_rows(_bracketed(cursor).replace(b";", b"\n").splitlines())
    return read_values(cursor, read_shape(cursor))


def read_values(cursor: Cursor, shape: Shape) -> NDArray[Any]:
    """The rest of a binary matrix, after `read_shape`."""
    if (dtype := PLAIN_MATRICES.get(shape.token)) is not None:
        content = cursor.take(shape.rows * shape.columns * dtype.itemsize)
        return np.frombuffer(content, dtype).reshape(shape.rows, shape.columns)
    content = cursor.take(shape.size)
    if not shape.rows:
        cursor.skip(bytes(4))  # Kaldi writes a longer header for an empty matrix.
        return np.zeros((0, 0), np.float32)
    return np.ascontiguousarray(compression.decompress(np.frombuffer(content, shape.dtype))[0])


def read_features(cursor: Cursor, binary: bool) -> Floats:
    return as_features(read_matrix(cursor, binary))


@np.errstate(over="ignore", invalid="ignore")
def as_features(values: NDArray[Any]) -> Floats:
    return values.astype(np.float32, copy=False)


def read_shape(cursor: Cursor) -> Shape:
    """Stop at a binary matrix's values or, if it is compressed, at the header before them."""
    token = cursor.word()
    if token in PLAIN_MATRICES:
        rows, columns = cursor.count(True), cursor.count(True)
    elif token in compression.TOKENS:
        rows, columns = struct.unpack("<8xii", cursor.take(16))
        cursor.at -= 16
    else:
        raise FormatError(f"expected a matrix, not {shown(token[:40])}")
    if min(rows, columns) < 0 or (rows == 0) != (columns == 0):
        raise FormatError(f"a matrix cannot have {rows} rows and {columns} columns")
    return Shape(token, rows, columns)


def read_vector(cursor: Cursor, binary: bool) -> Floats:
    if not binary:
        return _parse_rows([_bracketed(cursor)]).ravel()
    token = cursor.word()
    if (dtype := PLAIN_VECTORS.get(token)) is None:
        raise FormatError(f"expected a vector, not {shown(token[:40])}")
    length = cursor.count(True, most=_MAX_VECTOR_VALUES)
    return as_features(np.frombuffer(cursor.take(length * dtype.itemsize), dtype))


def matrix_header(rows: int, columns: int, token: bytes = b"FM") -> bytes:
    return token + b" " + sized_int(rows) + sized_int(columns)


def matrix_text(matrix: NDArray[Any]) -> bytes:
    row_format = b"\n  " + b"%.7g " * matrix.shape[1]
    rows = b"".join(row_format % tuple(row) for row in matrix.tolist())
    return b" [" + (rows or b" ") + b"]\n"


def vector_text(vector: NDArray[Any]) -> bytes:
    return b" [ " + b"%.7g " * len(vector) % tuple(vector.tolist()) + b"]\n"


def _bracketed(cursor: Cursor) -> bytes:
    if cursor.at_end() or not cursor.skip(b"["):
        raise FormatError(f"expected a matrix or a vector, not {shown(cursor.peek(20))}")
    return cursor.until(b"]")


@np.errstate(over="ignore")
def _parse_rows(lines: list[bytes]) -> Floats:
    rows = [words for line in lines if (words := line.split())]
    if len(widths := set(map(len, rows))) > 1:
        raise FormatError(f"a matrix has rows of {min(widths)} and of {max(widths)} values")
    try:
        values = [list(map(float, row)) for row in rows]
    except ValueError as error:
        raise FormatError(str(error)[:100]) from error
    return np.array(values, np.float32).reshape(len(rows), max(widths, default=0))
