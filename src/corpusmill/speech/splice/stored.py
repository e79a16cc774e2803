"""Reading chosen rows of many stored matrices at once, without loading any of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.tables import compression
from corpusmill.formats.kaldi.tables.compression import Floats, Shape
from corpusmill.formats.kaldi.tables.cursor import Cursor, FormatError, shown
from corpusmill.formats.kaldi.tables.mapped import MappedArchives, groups
from corpusmill.formats.kaldi.tables.matrices import PLAIN_MATRICES, read_shape
from corpusmill.formats.kaldi.tables.reader import Fetcher, matrix_part
from corpusmill.formats.kaldi.tables.specifiers import Location
from corpusmill.formats.kaldi.tables.streams import Streams

_TOKENS = (*PLAIN_MATRICES, *compression.TOKENS)
_LINEAR_CODES = {b"CM2": "<u2", b"CM3": "u1"}
_MATRIX = np.dtype(
    [(name, np.int64) for name in ("archive", "start", "token", "rows", "first_row", "length")]
)


class StoredMatrices:
    """Binary matrices of one width, plain or compressed, in any number of archives."""

    def __init__(self, locations: Sequence[tuple[bytes, Location]]) -> None:
        names = {name: i for i, name in enumerate(dict.fromkeys(p.name for _, p in locations))}
        self.dim = 0
        self._matrices = np.empty(len(locations), _MATRIX)
        with Fetcher(Streams(allow_commands=False), _find_values) as fetcher:
            for index, (key, place) in enumerate(locations):
                shape, start = fetcher.require(key, Location(place.name, place.offset))
                rows = self._rows(key, place, shape)
                stored = names[place.name], start, _TOKENS.index(shape.token), shape.rows
                self._matrices[index] = (*stored, rows.start, len(rows))
        self._archives = MappedArchives(list(names))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self._matrices["length"]

    def gather(self, matrices: NDArray[np.intp], rows: NDArray[np.int64]) -> Floats:
        """The rows `rows[i]` of the matrix `matrices[i]`, for every i."""
        chosen = self._matrices[matrices]
        rows = rows + chosen["first_row"][:, None]
        by_token = list(groups(chosen["token"]))
        if len(by_token) == 1:
            return self._decode(_TOKENS[by_token[0][0]], chosen, rows)
        values = np.empty((*rows.shape, self.dim), np.float32)
        for token, members in by_token:
            values[members] = self._decode(_TOKENS[token], chosen[members], rows[members])
        return values

    def _decode(self, token: bytes, matrices: NDArray[np.void], rows: NDArray[np.int64]) -> Floats:
        def read(offsets: Any, item: Any, *shape: int) -> NDArray[Any]:
            """An array of `shape` from each of these offsets into each matrix."""
            starts = matrices["start"].reshape(-1, *[1] * (np.ndim(offsets) - 1)) + offsets
            return self._archives.gather(matrices["archive"], starts, np.dtype((item, shape)))

        if (plain := PLAIN_MATRICES.get(token)) is not None:
            values = read(rows * (self.dim * plain.itemsize), plain, self.dim)
            return values.astype(np.float32, copy=False)
        minimum, extent = read(0, "<f4", 2).T[..., None, None]
        payload = compression.HEADER_BYTES
        if code := _LINEAR_CODES.get(token):
            codes = read(payload + rows * (self.dim * np.dtype(code).itemsize), code, self.dim)
            return compression.decode_linear(codes, minimum, extent)
        anchors = compression.decode_anchors(read(payload, "<u2", self.dim, 4), minimum, extent)
        columns = payload + 8 * self.dim + np.arange(self.dim) * matrices["rows"][:, None]
        codes = read(columns[:, :, None] + rows[:, None, :], "u1")
        return compression.decode_piecewise(codes, anchors).transpose(0, 2, 1)

    def _rows(self, key: bytes, place: Location, shape: Shape) -> range:
        """The rows that the location keeps, once the matrix is known to fit with the others."""
        self.dim = self.dim or shape.columns
        if shape.rows and shape.columns != self.dim:
            raise UserError(
                f"{shown(key)} in {place.name} has {shape.columns} dimensions, "
                f"and the utterances before it have {self.dim}."
            )
        if place.part is None:
            return range(shape.rows)
        rows, columns = matrix_part(place.part, shape.rows, shape.columns)
        if columns != slice(0, self.dim):
            raise UserError(f"{shown(key)} has a range of columns; apply it with copy-feats first.")
        return range(shape.rows)[rows]


def _find_values(cursor: Cursor, binary: bool) -> tuple[Shape, int]:
    if not binary:
        raise FormatError("only a binary matrix can be memory-mapped; convert it with copy-feats")
    shape = read_shape(cursor)
    start = cursor.offset
    plain = PLAIN_MATRICES.get(shape.token)
    cursor.seek(
        start + (shape.rows * shape.columns * plain.itemsize if plain is not None else shape.size)
    )
    return shape, start
