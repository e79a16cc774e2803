"""Numbering the fields of parsed text without making a Python object of each.

A field is known by a 64-bit hash of its bytes.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints
from corpusmill.runtime.compiled import kernel

INVALID = -1
FIELDS = 3

Fields = NDArray[np.uint64]
"""A row for each field: its hash, its first byte's place and its end's."""

_SLASH, _SEMICOLON, _LINE_END = b"/;\n"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.uint64(0xD1B54A32D192ED03)
_FREE = -1


@kernel
def split_fields(codes: NDArray[np.uint8]) -> tuple[Fields, Ints, Ints]:
    """Of whole lines: each word's three fields, and the first word and byte of each line.

    A word with more or fewer fields gets three empty ones.
    """
    words = lines = 0
    for place in range(len(codes)):
        words += codes[place] == _SEMICOLON
        lines += codes[place] == _LINE_END
    fields = np.empty((FIELDS, words + lines, 3), np.uint64)
    first_words, first_bytes = np.zeros(lines + 1, np.int64), np.zeros(lines + 1, np.int64)
    line = word = field = start = 0
    key = _EMPTY
    for place in range(len(codes)):
        code = codes[place]
        if (code != _SLASH) & (code != _SEMICOLON) & (code != _LINE_END):
            key = (key ^ (key >> np.uint64(32)) ^ np.uint64(code)) * _MULTIPLIER
            continue
        if field < FIELDS:
            _set(fields, field, word, key, start, place)
        field, start, key = field + 1, place + 1, _EMPTY
        if code != _SLASH:
            for wrong in range(FIELDS * (field != FIELDS)):
                _set(fields, wrong, word, _EMPTY, start, start)
            word, field = word + 1, 0
        if code == _LINE_END:
            line += 1
            first_words[line], first_bytes[line] = word, start
    return fields, first_words, first_bytes


@kernel
def _set(fields: Fields, field: int, word: int, key: np.uint64, start: int, end: int) -> None:
    fields[field, word, 0], fields[field, word, 1], fields[field, word, 2] = key, start, end


class FieldIndex:
    """Calls `number` once for each distinct field, in their order, and remembers its answer."""

    def __init__(self, number: Callable[[bytes], int]) -> None:
        self._number = number
        self._slots = np.zeros(0, np.int32)
        self._keys = np.zeros(0, np.uint64)
        self._answers = np.zeros(0, np.int32)
        self._known = 0

    def look_up(self, content: bytes, fields: Fields) -> Ints:
        if (most := self._known + len(fields)) > len(self._keys):
            self._grow(1 << most.bit_length())
        ranks, new = _rank(fields[:, 0].copy(), self._slots, self._keys, self._known)
        answers = [self._number(content[start:end]) for _, start, end in fields[new].tolist()]
        self._answers[self._known :][: len(new)] = answers
        self._known += len(new)
        return self._answers.take(ranks)

    def _grow(self, room: int) -> None:
        known = self._keys[: self._known]
        self._slots, self._keys = np.full(2 * room, _FREE, np.int32), np.empty(room, np.uint64)
        self._answers = np.resize(self._answers, room)
        _rank(known, self._slots, self._keys, 0)


@kernel
def _rank(
    keys: NDArray[np.uint64], slots: Ints, by_rank: NDArray[np.uint64], known: int
) -> tuple[Ints, Ints]:
    """Each key's rank in order of first appearance, and the places of those that are new.

    `slots` is an open hash table of the `known` ranks.
    """
    ranks, new = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    added, last = 0, len(slots) - 1
    for place, key in enumerate(keys):
        slot = np.int64(key >> np.uint64(32)) & last
        while slots[slot] != _FREE and by_rank[slots[slot]] != key:
            slot = (slot + 1) & last
        if slots[slot] == _FREE:
            slots[slot], by_rank[known + added], new[added] = known + added, key, place
            added += 1
        ranks[place] = slots[slot]
    return ranks, new[:added]
