"""Thousands of stretches of bytes, moved and parsed at once, without a Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints, narrow, offsets_of
from corpusmill.formats.kaldi.tables.mapped import at_every_byte, groups

Bytes = NDArray[np.uint8]

_CACHED_BYTES = 2**17


class ByteSpans(NamedTuple):
    data: Bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, pieces: Sequence[bytes]) -> Self:
        sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
        ends = sizes.cumsum()
        return cls(np.frombuffer(b"".join(pieces), np.uint8), ends - sizes, ends)

    @classmethod
    def ending_with(cls, separator: bytes, text: bytes) -> Self:
        """The pieces of `text`, each with the byte that ends it."""
        data = np.frombuffer(text, np.uint8)
        bounds = np.append(0, np.flatnonzero(data == ord(separator)) + 1)
        return cls(data, bounds[:-1], bounds[1:])

    @property
    def sizes(self) -> Ints:
        return self.ends - self.starts

    def take(self, chosen: Ints | NDArray[np.bool_]) -> "ByteSpans":
        return ByteSpans(self.data, self.starts[chosen], self.ends[chosen])

    def strings(self) -> NDArray[np.bytes_]:
        """The spans as an array of byte strings, which drops any zero bytes that end one."""
        width = int(self.sizes.max(initial=1))
        strings = np.zeros(len(self.starts), f"S{width}")
        self.copy_to(strings.view(np.uint8), np.arange(len(strings)) * width)
        return strings

    def copy_to(self, target: Bytes, places: Ints) -> None:
        """ByteSpans of one size are items of one type, which NumPy moves whole."""
        for size, alike in groups(narrow(self.sizes)):
            if not size:
                continue
            items, slots = at_every_byte(self.data, f"V{size}"), at_every_byte(target, f"V{size}")
            step = _CACHED_BYTES // size + 1
            for some in (alike[first : first + step] for first in range(0, len(alike), step)):
                slots[places[some]] = items[self.starts[some]]

    def split_number(self, separator: bytes, max_digits: int) -> tuple["ByteSpans", Ints]:
        """Part each `text`, separator and number. For a span of another form, the number is -1."""
        at, numbers = self.ends - 1, np.zeros(len(self.ends), np.int64)
        for place in range(max_digits):
            digits = self.data.take(at, mode="clip") - ord("0")
            if not (more := digits <= 9).any():  # Unsigned, so a byte below "0" is large.
                break
            numbers += digits * more * np.int64(10**place)
            at -= more
        found = self.data.take(at, mode="clip") == ord(separator)
        numbers[~(found & (self.starts < at) & (at < self.ends - 1))] = -1
        return ByteSpans(self.data, self.starts, at), numbers


def concatenate(parts: Sequence[ByteSpans]) -> ByteSpans:
    """The spans of one part after those of another."""
    if len(parts) == 1:
        return parts[0]
    data, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    origins = offsets_of([len(part.data) for part in parts])[:-1]
    shifts = origins.repeat([len(part.starts) for part in parts])
    return ByteSpans(data, starts + shifts, ends + shifts)


def interleave(*parts: ByteSpans) -> ByteSpans:
    """New spans, end to end. The first joins the first of each part, and so on."""
    sizes = np.sum([part.sizes for part in parts], axis=0)
    ends = sizes.cumsum()
    data, places = np.empty(sizes.sum(), np.uint8), ends - sizes
    for part in parts:
        part.copy_to(data, places)
        places += part.sizes
    return ByteSpans(data, ends - sizes, ends)
