"""Finding and checking thousands of binary examples at once, in an array of bytes.

An archive has no index and a record has no length, so a parser must walk field by field. Here
every place that looks like the start of an example is parsed at the same time instead. Only what
Kaldi itself writes is accepted: other forms, and damage, are left to `examples.read_example`.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.formats.kaldi.egs.labels import LABEL_BYTES
from corpusmill.formats.kaldi.tables import compression
from corpusmill.formats.kaldi.tables.cursor import MAX_WORD_BYTES
from corpusmill.formats.kaldi.tables.mapped import at_every_byte
from corpusmill.formats.kaldi.tables.spans import Bytes, ByteSpans

_OPENING = b"\0B<NnetExample> <Lab"
CLOSING = b"</NnetExample> "
KIND_AT = len(_OPENING)
"""From an example's offset to the 1 of `<Lab1>`, or the 2 of `<Lab2>`."""
LABELS_AT = KIND_AT + len(b"1> \4") + 4
HARD, SOFT = b"12"

_CELL_BYTES = 5  # A number and its size byte
_PAIR = np.dtype([("", "u1"), ("label", "<i4"), ("", "u1"), ("weight", "<f4")])
_MAX_SOFT_FRAMES = 2**10  # Each costs a pass, which a corrupt count must not multiply.
_MAX_SOFT_BYTES = 2**17
_MAX_SIDE = 2**24
_PROBE_STEP = 16
_MAX_READ_BYTES = 64


class Measures(NamedTuple):
    """What was parsed at each offset. Where `whole` is false, the other fields are garbage."""

    whole: NDArray[np.bool_]
    ends: Ints
    frames: Ints
    soft: NDArray[np.bool_]
    tokens: Ints
    """Indexes into `compression.TOKENS`."""
    rows: Ints
    columns: Ints
    left_contexts: Ints
    speaker_dims: Ints


class _Cursors:
    """Many cursors in the same bytes. `good` turns false for one that reads a wrong byte."""

    def __init__(self, data: Bytes, starts: Ints) -> None:
        if len(data) < _MAX_READ_BYTES:
            data = np.zeros(_MAX_READ_BYTES, np.uint8)  # Too short to hold an example.
        self.data, self.at = data, starts.astype(np.int64)
        self.good = np.ones(len(starts), bool)

    def read(self, *fields: bytes | int) -> list[Ints]:
        """Pass bytes that must be there, and unsigned numbers of the given sizes, to return."""
        sizes = [len(field) if isinstance(field, bytes) else field for field in fields]
        found = _peek(self.data, self.at, f"V{sum(sizes)}").view(np.uint8).reshape(-1, sum(sizes))
        self.at += sum(sizes)
        numbers = []
        for field, (start, end) in zip(fields, pairwise(accumulate(sizes, initial=0)), strict=True):
            if isinstance(field, bytes):
                self._expect(found[:, start:end], field)
            else:
                numbers.append(_as_numbers(found[:, start:end]))
        return numbers

    def count(self, numbers: Ints) -> Ints:
        self.good &= numbers <= _MAX_SIDE
        return numbers.astype(np.int64) * self.good

    def _expect(self, found: Bytes, literal: bytes) -> None:
        """NumPy compares a few numbers much faster than a string."""
        size = 8 if len(literal) >= 8 else 1
        for at in {*range(0, len(literal) - size, size), len(literal) - size}:
            expected = int.from_bytes(literal[at : at + size], "little")
            self.good &= _as_numbers(found[:, at : at + size]) == expected


def scan(data: Bytes) -> tuple[Ints, Ints, Ints]:
    """The offsets, ends and frame counts of the unbroken run of records that `data` opens with."""
    offsets = _openings(data)
    found = measure(data, offsets)
    starts = np.concatenate([[0], found.ends])[:-1]
    key_bytes = offsets - 1 - starts
    count = _leading(found.whole & (key_bytes > 0) & (key_bytes <= MAX_WORD_BYTES))
    count = _leading(are_keys(ByteSpans(data, starts[:count], offsets[:count] - 1)))
    return offsets[:count], found.ends[:count], found.frames[:count]


def are_keys(spans: ByteSpans) -> NDArray[np.bool_]:
    """Whether each span has only printable bytes."""
    strings = spans.strings()
    printable = strings.view(np.uint8) > ord(" ")
    if np.count_nonzero(printable) == spans.sizes.sum():
        return np.ones(len(strings), bool)
    return printable.reshape(len(strings), -1).sum(axis=1) == spans.sizes


def measure(data: Bytes, offsets: Ints) -> Measures:
    """Parse an example at each offset. Any offset is safe, but soft labels need them in order."""
    cursors = _Cursors(data, offsets)
    frames, soft = _pass_labels(cursors)
    tokens, rows, columns = _pass_matrix(cursors)
    counts = cursors.read(b"<LeftContext> \4", 4, b"<SpkInfo> FV \4", 4)
    left_contexts, speaker_dims = map(cursors.count, counts)
    cursors.at += 4 * speaker_dims
    cursors.read(CLOSING)
    fits = (frames > 0) & (frames <= rows - left_contexts) & (columns > 0)
    whole = cursors.good & fits & (cursors.at <= len(data))
    return Measures(
        whole, cursors.at, frames, soft, tokens, rows, columns, left_contexts, speaker_dims
    )


def heaviest_labels(data: Bytes, starts: Ints, frames: Ints) -> tuple[NDArray[np.int32], Ints]:
    """For valid soft labels at `starts`, each frame's label of greatest weight, and their ends.

    As in Kaldi, the first wins a tie, and a frame without labels has -1.
    """
    places, counts, ends = _soft_frames(data, starts, frames)
    labels = np.full(len(places), -1, np.int32)
    weights = np.full(len(places), -1, np.float32)
    for rank in range(counts.max()):
        having = np.flatnonzero(counts > rank)
        at = places[having] + rank * _PAIR.itemsize
        pairs = _peek(data, at, f"V{_PAIR.itemsize}").view(_PAIR)
        wins = np.flatnonzero(pairs["weight"] > weights[having])
        having = having[wins]
        weights[having], labels[having] = pairs["weight"].copy()[wins], pairs["label"].copy()[wins]
    return labels, ends


def _openings(data: Bytes) -> Ints:
    """Where examples seem to start. Looking at two bytes in every 16 cannot miss an opening."""
    probes = data[: len(data) // 2 * 2].view("<u2")[:: _PROBE_STEP // 2]
    hits = np.flatnonzero(_IS_PAIR.take(probes))
    spaces = hits * _PROBE_STEP - _PLACE_OF_PAIR[probes[hits]]
    cursors = _Cursors(data, spaces[spaces >= 0])
    cursors.read(b" " + _OPENING)
    return cursors.at[cursors.good] - KIND_AT


def _place_of_each_pair() -> NDArray[np.int8]:
    """By the value of two bytes, their place in a key's space and the opening after it, or -1."""
    places = np.full(2**16, -1, np.int8)
    places[at_every_byte(b" " + _OPENING, "<u2")[:_PROBE_STEP]] = range(_PROBE_STEP)
    return places


_PLACE_OF_PAIR = _place_of_each_pair()
_IS_PAIR = _PLACE_OF_PAIR >= 0


def _pass_labels(cursors: _Cursors) -> tuple[Ints, NDArray[np.bool_]]:
    kinds, frames = cursors.read(_OPENING, 1, b"> \4", 4)
    frames = cursors.count(frames)
    soft = cursors.good & (kinds == SOFT) & (frames <= _MAX_SOFT_FRAMES)
    cursors.good &= soft | (kinds == HARD)
    starts = cursors.at[soft]
    cursors.at += frames * LABEL_BYTES
    if soft.any():
        cursors.at[soft], cursors.good[soft] = _pass_soft(cursors.data, starts, frames[soft])
    return frames, soft


def _pass_soft(data: Bytes, starts: Ints, frames: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """Where soft labels end, and whether they are valid and not ones that Kaldi makes hard."""
    places, counts, ends = _soft_frames(data, starts, frames)
    # A corrupt count must not make us look at the whole archive, or at any byte twice.
    limits = np.minimum(np.append(starts[1:], len(data)), starts + _MAX_SOFT_BYTES)
    good = ends <= limits.clip(max=len(data))
    if (suspect := ends - starts == frames * (_CELL_BYTES + _PAIR.itemsize)).any():
        some = ranges(offsets_of(frames)[:-1][suspect], frames[suspect])
        weights = _peek(data, places[some] + _CELL_BYTES + 1, "<f4")
        uneven = np.append(0, ((counts[some] != 1) | (weights != 1)).cumsum())
        good[suspect] &= np.diff(uneven[offsets_of(frames[suspect])]) > 0
    cells = (ends - starts) // _CELL_BYTES * good
    damaged = np.flatnonzero(data.take(ranges(starts, cells, _CELL_BYTES)) != 4)
    good[offsets_of(cells).searchsorted(damaged, "right") - 1] = False
    return ends, good


def _soft_frames(data: Bytes, starts: Ints, frames: Ints) -> tuple[Ints, Ints, Ints]:
    """Where each frame's pairs start, how many it has, and where each example's labels end."""
    order = np.argsort(-frames, kind="stable")  # So that those with a further frame come first.
    at, firsts, lengths = starts[order], offsets_of(frames)[order], frames[order]
    places, counts = np.empty((2, frames.sum()), np.int64)
    for step in range(frames.max(initial=0)):
        going = np.count_nonzero(lengths > step)
        found = _peek(data, at[:going] + 1, "<u4").astype(np.int64)
        slots, pairs = firsts[:going] + step, at[:going] + _CELL_BYTES
        places[slots], counts[slots] = pairs, found
        at[:going] = pairs + found * _PAIR.itemsize
    ends = np.empty_like(at)
    ends[order] = at
    return places, counts, ends


def _pass_matrix(cursors: _Cursors) -> tuple[Ints, Ints, Ints]:
    cursors.read(b"<InputFrames> CM")
    suffixes = _peek(cursors.data, cursors.at, "u1")
    tokens = (suffixes == ord("2")) + 2 * (suffixes == ord("3"))
    cursors.at += tokens > 0
    _value_range, *sides = cursors.read(b" ", 8, 4, 4)
    rows, columns = map(cursors.count, sides)
    for index, token in enumerate(compression.TOKENS):
        if (chosen := tokens == index).any():
            cursors.at += chosen * compression.payload_bytes(token, rows, columns)
    return tokens, rows, columns


def _peek(data: Bytes, at: Ints, dtype: str) -> NDArray:
    """A read past the end gives the last item. The caller checks its position afterwards."""
    items = at_every_byte(data, dtype)
    return items[np.minimum(at, len(items) - 1)]


def _as_numbers(rows: Bytes) -> Ints:
    return rows.view(f"<u{rows.shape[1]}")[:, 0]


def _leading(flags: NDArray[np.bool_]) -> int:
    """How many are true before the first that is not."""
    return len(flags) if flags.all() else int(flags.argmin())
