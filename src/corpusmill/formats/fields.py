"""Numbering the fields of delimited text without making a Python object of each."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints

INVALID = -1

_CHUNK_BYTES = 8
_MAX_HASHED_BYTES = 64
_SLOT_BITS = 19
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**n - 1 for n in range(_CHUNK_BYTES + 1)], np.uint64)


class Fields:
    """Spans of a block of text."""

    def __init__(self, content: bytes, starts: Ints, ends: Ints) -> None:
        self.content, self.starts, self.lengths = content, starts, ends - starts
        padded = content + bytes(_CHUNK_BYTES)
        self._chunks: NDArray[np.uint64] = np.ndarray(len(content), "<u8", padded, strides=1)

    def texts(self, chosen: Ints) -> list[bytes]:
        spans = zip(self.starts[chosen].tolist(), self.lengths[chosen].tolist(), strict=True)
        return [self.content[start : start + length] for start, length in spans]

    def hashes(self, chosen: Ints) -> NDArray[np.uint64]:
        """64 bits of each field's length and its first `_MAX_HASHED_BYTES`."""
        starts, lengths = self.starts[chosen], self.lengths[chosen]
        hashes = self._mix((lengths.astype(np.uint64) + 1) * _MULTIPLIER, starts, lengths)
        longer = np.flatnonzero(lengths > _CHUNK_BYTES)
        for done in range(
            _CHUNK_BYTES, min(int(lengths.max(initial=0)), _MAX_HASHED_BYTES), _CHUNK_BYTES
        ):
            longer = longer[lengths[longer] > done]
            hashes[longer] = self._mix(
                hashes[longer], starts[longer] + done, lengths[longer] - done
            )
        return hashes

    def _mix(self, hashes: NDArray[np.uint64], starts: Ints, lengths: Ints) -> NDArray[np.uint64]:
        hashes ^= self._chunks[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        for _ in range(2):
            hashes *= _MULTIPLIER
            hashes ^= hashes >> 32
        return hashes


class FieldIndex:
    """Calls `number` once for each distinct field, and remembers its answer.

    Recent answers are also kept in an array, by the field's hash, where most look-ups end.
    """

    def __init__(self, number: Callable[[bytes], int]) -> None:
        self._number = number
        self._known: dict[bytes, int] = {}
        self._hashes = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._answers = np.full(1 << _SLOT_BITS, INVALID, np.int32)

    def look_up(self, fields: Fields, chosen: Ints) -> Ints:
        hashes = fields.hashes(chosen)
        slots = (hashes >> (64 - _SLOT_BITS)).view(np.int64)
        answers = self._answers[slots]
        is_long = fields.lengths[chosen] > _MAX_HASHED_BYTES
        missed = np.flatnonzero((self._hashes[slots] != hashes) | is_long)
        answers[missed] = [self._answer(text) for text in fields.texts(chosen[missed])]
        filled, first = np.unique(slots[missed], return_index=True)
        self._hashes[filled], self._answers[filled] = hashes[missed[first]], answers[missed[first]]
        return answers

    def _answer(self, text: bytes) -> int:
        if text not in self._known:
            self._known[text] = self._number(text)
        return self._known[text]
