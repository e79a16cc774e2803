"""Numbering the fields of delimited text without making a Python object of each."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints

INVALID = -1

_CHUNK_BYTES = 8
PADDING = bytes(_CHUNK_BYTES)
_MAX_HASHED_BYTES = 64
_SLOT_BITS = 19
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**n - 1 for n in range(_CHUNK_BYTES + 1)], np.uint64)


class Fields:
    """Spans of a block of text, which must be followed by `PADDING`."""

    def __init__(self, padded: bytes, starts: Ints, ends: Ints) -> None:
        self.content, self.starts, self.lengths = padded, starts, ends - starts
        size = len(padded) - _CHUNK_BYTES
        self._chunks: NDArray[np.uint64] = np.ndarray(size, "<u8", padded, strides=1)

    def texts(self, chosen: Ints) -> list[bytes]:
        spans = zip(self.starts[chosen].tolist(), self.lengths[chosen].tolist(), strict=True)
        return [self.content[start : start + length] for start, length in spans]

    def hashes(self) -> NDArray[np.uint64]:
        """64 bits of each field's length and its first `_MAX_HASHED_BYTES`."""
        starts, lengths = self.starts, self.lengths
        hashes = self._mix((lengths + 1).view(np.uint64) * _MULTIPLIER, starts, lengths)
        longer = np.flatnonzero(lengths > _CHUNK_BYTES)
        for done in range(_CHUNK_BYTES, _MAX_HASHED_BYTES, _CHUNK_BYTES):
            if not len(longer):
                break
            left = lengths[longer] - done
            hashes[longer] = self._mix(hashes[longer], starts[longer] + done, left)
            longer = longer.compress(left > _CHUNK_BYTES)
        return hashes

    def _mix(self, hashes: NDArray[np.uint64], starts: Ints, lengths: Ints) -> NDArray[np.uint64]:
        hashes ^= self._chunks[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        for _ in range(2):
            hashes *= _MULTIPLIER
            hashes ^= hashes >> 32
        return hashes


class FieldIndex:
    """Calls `number` once for each distinct field, and remembers its answer.

    Recent answers are also kept in an array, by the field's hash, which spares most look-ups.
    """

    def __init__(self, number: Callable[[bytes], int]) -> None:
        self._number = number
        self._known: dict[bytes, int] = {}
        # A slot's hash and its answer lie side by side, so a look-up misses the cache only once.
        self._slots = np.zeros((1 << _SLOT_BITS, 2), np.int64)
        self._slots[:, 1] = INVALID

    def look_up(self, fields: Fields) -> Ints:
        hashes = fields.hashes().view(np.int64)
        slots = hashes & (len(self._slots) - 1)
        held, answers = self._slots.take(slots, axis=0).T
        missed = np.flatnonzero((held != hashes) | (fields.lengths > _MAX_HASHED_BYTES))
        if len(missed):
            answers[missed] = [self._answer(text) for text in fields.texts(missed)]
            filled, first = np.unique(slots[missed], return_index=True)
            self._slots[filled] = np.column_stack([hashes[missed], answers[missed]])[first]
        return answers

    def _answer(self, text: bytes) -> int:
        if text not in self._known:
            self._known[text] = self._number(text)
        return self._known[text]
