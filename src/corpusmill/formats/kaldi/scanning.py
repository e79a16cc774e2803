"""Finding and checking thousands of binary examples at once, in an array of bytes.

An archive has no index and a record has no length, so a parser must walk field by field. Here
every place that looks like the start of an example is parsed at the same time instead. Only what
Kaldi itself writes is accepted: other forms, and damage, are left to `examples.read_example`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.formats.kaldi import compression
from corpusmill.formats.kaldi.cursor import MAX_WORD_BYTES
from corpusmill.formats.kaldi.labels import LABEL_BYTES
from corpusmill.formats.kaldi.mapped import at_every_byte

Bytes = NDArray[np.uint8]

_OPENING = b"\0B<NnetExample> <Lab"
KIND_AT = len(_OPENING)
"""From an example's offset to the 1 of `<Lab1>`, or the 2 of `<Lab2>`."""
LABELS_AT = KIND_AT + len(b"1> \4") + 4
HARD, SOFT = b"12"

_CELL_BYTES = 5  # A number and its size byte
_MAX_SOFT_FRAMES = 2**10  # Each costs a pass, which a corrupt count must not multiply.
_MAX_SOFT_BYTES = 2**17
_MAX_SIDE = 2**24
_PROBE_STEP = 16
_MAX_TOKEN_BYTES = 32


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
        if len(data) < _MAX_TOKEN_BYTES:
            data = np.zeros(_MAX_TOKEN_BYTES, np.uint8)  # Too short to hold an example.
        self.data, self.at = data, starts.astype(np.int64)
        self.good = np.ones(len(starts), bool)

    def take(self, dtype: str) -> NDArray:
        values = _peek(self.data, self.at, dtype)
        self.at += values.itemsize
        return values

    def expect(self, literal: bytes) -> None:
        self.good &= self.take(f"S{len(literal)}") == literal

    def count(self, most: int = _MAX_SIDE) -> Ints:
        values = self.take("<u4").astype(np.int64)
        self.good &= values <= most
        return values * self.good


def scan(data: Bytes) -> tuple[Ints, Ints, Ints]:
    """The offsets, ends and frame counts of the unbroken run of records that `data` opens with."""
    offsets = _openings(data)
    found = measure(data, offsets)
    starts = np.concatenate([[0], found.ends])[:-1]
    key_bytes = offsets - 1 - starts
    count = _leading(found.whole & (key_bytes > 0) & (key_bytes <= MAX_WORD_BYTES))
    # A key is printable, so the space after it must be the first byte that is not.
    text = data[ranges(starts[:count], key_bytes[:count] + 1)]
    spaces = offsets_of(key_bytes[:count] + 1)[1:] - 1
    count = _leading(np.flatnonzero(text <= ord(" "))[:count] == spaces)
    return offsets[:count], found.ends[:count], found.frames[:count]


def measure(data: Bytes, offsets: Ints) -> Measures:
    """Parse an example at each offset. Any offset is safe, but soft labels need them in order."""
    cursors = _Cursors(data, offsets)
    frames, soft = _pass_labels(cursors)
    tokens, rows, columns = _pass_matrix(cursors)
    cursors.expect(b"<LeftContext> \4")
    left_contexts = cursors.count()
    cursors.expect(b"<SpkInfo> FV \4")
    speaker_dims = cursors.count()
    cursors.at += 4 * speaker_dims
    cursors.expect(b"</NnetExample> ")
    fits = (frames > 0) & (frames <= rows - left_contexts) & (columns > 0)
    whole = cursors.good & fits & (cursors.at <= len(data))
    return Measures(
        whole, cursors.at, frames, soft, tokens, rows, columns, left_contexts, speaker_dims
    )


def heaviest_labels(data: Bytes, starts: Ints, frames: Ints) -> tuple[NDArray[np.int32], Ints]:
    """For valid soft labels at `starts`, each frame's label of greatest weight, and their ends.

    As in Kaldi, the first wins a tie, and a frame without labels has -1.
    """
    labels = np.full(frames.sum(), -1, np.int32)
    weights = np.full(len(labels), -1, np.float32)
    firsts, ends = offsets_of(frames), starts.copy()
    for step, examples, pairs, counts in _soft_frames(data, ends, frames):
        for rank in range(counts.max()):
            having = np.flatnonzero(counts > rank)
            places, at = firsts[examples[having]] + step, pairs[having] + rank * 2 * _CELL_BYTES
            weight = _peek(data, at + _CELL_BYTES + 1, "<f4")
            wins = np.flatnonzero(weight > weights[places])
            weights[places[wins]] = weight[wins]
            labels[places[wins]] = _peek(data, at[wins] + 1, "<i4")
    return labels, ends


def _openings(data: Bytes) -> Ints:
    """Where examples seem to start. Looking at two bytes in every 16 cannot miss an opening."""
    probes = data[: len(data) // 2 * 2].view("<u2")[:: _PROBE_STEP // 2]
    hits = np.flatnonzero(_IS_PAIR.take(probes))
    spaces = hits * _PROBE_STEP - _PLACE_OF_PAIR[probes[hits]]
    cursors = _Cursors(data, spaces[spaces >= 0])
    cursors.expect(b" " + _OPENING)
    return cursors.at[cursors.good] - KIND_AT


def _place_of_each_pair() -> NDArray[np.int8]:
    """By the value of two bytes, their place in a key's space and the opening after it, or -1."""
    places = np.full(2**16, -1, np.int8)
    places[at_every_byte(b" " + _OPENING, "<u2")[:_PROBE_STEP]] = range(_PROBE_STEP)
    return places


_PLACE_OF_PAIR = _place_of_each_pair()
_IS_PAIR = _PLACE_OF_PAIR >= 0


def _pass_labels(cursors: _Cursors) -> tuple[Ints, NDArray[np.bool_]]:
    cursors.expect(_OPENING)
    kinds = cursors.take("u1")
    cursors.expect(b"> \4")
    frames = cursors.count()
    soft = cursors.good & (kinds == SOFT) & (frames <= _MAX_SOFT_FRAMES)
    cursors.good &= soft | (kinds == HARD)
    starts = cursors.at[soft]
    cursors.at += frames * LABEL_BYTES
    if soft.any():
        cursors.at[soft], cursors.good[soft] = _pass_soft(cursors.data, starts, frames[soft])
    return frames, soft


def _pass_soft(data: Bytes, starts: Ints, frames: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """Where soft labels end, and whether they are valid and not ones that Kaldi makes hard."""
    ends, is_soft = starts.copy(), np.zeros(len(starts), bool)
    for _, examples, pairs, counts in _soft_frames(data, ends, frames):
        is_soft[examples] |= (counts != 1) | (_peek(data, pairs + _CELL_BYTES + 1, "<f4") != 1)
    # A corrupt count must not make us look at the whole archive, or at any byte twice.
    limits = np.minimum(np.append(starts[1:], len(data)), starts + _MAX_SOFT_BYTES)
    good = is_soft & (ends <= limits.clip(max=len(data)))
    cells = (ends - starts) // _CELL_BYTES * good
    damaged = np.flatnonzero(data[ranges(starts, cells, _CELL_BYTES)] != 4)
    good[offsets_of(cells).searchsorted(damaged, "right") - 1] = False
    return ends, good


def _soft_frames(data: Bytes, at: Ints, frames: Ints) -> Iterator[tuple[int, Ints, Ints, Ints]]:
    """Advance `at` through soft labels. Each step gives the examples that have so many frames,
    where that frame's pairs start in each, and how many there are."""
    for step in range(frames.max(initial=0)):
        examples = np.flatnonzero(frames > step)
        counts = _peek(data, at[examples] + 1, "<u4").astype(np.int64)
        pairs = at[examples] + _CELL_BYTES
        at[examples] = pairs + counts * 2 * _CELL_BYTES
        yield step, examples, pairs, counts


def _pass_matrix(cursors: _Cursors) -> tuple[Ints, Ints, Ints]:
    cursors.expect(b"<InputFrames> CM")
    suffixes = _peek(cursors.data, cursors.at, "u1")
    tokens = (suffixes == ord("2")) + 2 * (suffixes == ord("3"))
    cursors.at += tokens > 0
    cursors.expect(b" ")
    cursors.at += 8  # The minimum and the range
    rows, columns = cursors.count(), cursors.count()
    payloads = [compression.payload_bytes(token, rows, columns) for token in compression.TOKENS]
    cursors.at += np.choose(tokens, payloads)
    return tokens, rows, columns


def _peek(data: Bytes, at: Ints, dtype: str) -> NDArray:
    """A read past the end gives the last item. The caller checks its position afterwards."""
    items = at_every_byte(data, dtype)
    return items[np.minimum(at, len(items) - 1)]


def _leading(flags: NDArray[np.bool_]) -> int:
    """How many are true before the first that is not."""
    return len(flags) if flags.all() else int(flags.argmin())
