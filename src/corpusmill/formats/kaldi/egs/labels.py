"""Labels of frames: alignments, posteriors and the labels of an example.

They stay in the bytes that Kaldi stores, since the commands only cut them up and move them.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.kaldi.tables.cursor import (
    SIZED_INT,
    Cursor,
    FormatError,
    parse_int,
    shown,
    sized_int,
)

Hard = bytes
"""A bare int32 for each frame."""
Soft = list[bytes]
"""For each frame, a count and that many (label, weight) pairs, every number with its size byte."""
Labels = Hard | Soft
AnyLabels = TypeVar("AnyLabels", bound=Labels)

LABEL_BYTES = 4
MAX_FRAMES = 2**24  # 46 hours in one utterance
_MAX_PAIRS = 2**20
_PAIR = struct.Struct("<BiBf")
_LABEL_0 = sized_int(1) + _PAIR.pack(4, 0, 4, 1.0)
_LABEL_AT = SIZED_INT.size + 1
_HARD_FRAME = np.dtype([("count", "V5"), ("size", "u1"), ("label", "<i4"), ("weight", "V5")])
_SHORT_FORMS = [re.escape(sized_int(count)) + b"\4...." * 2 * count for count in range(5)]
# Anything else ends a search for these, by matching all that is left.
_SHORT_FRAMES = re.compile(b"(%b)|.+" % b"|".join(_SHORT_FORMS), re.DOTALL)
_MAX_SHORT_BYTES = SIZED_INT.size + 4 * _PAIR.size


def as_array(labels: Hard) -> NDArray[np.int32]:
    return np.frombuffer(labels, "<i4")


def frame_count(labels: Labels) -> int:
    return len(labels) // LABEL_BYTES if isinstance(labels, bytes) else len(labels)


def cut(labels: Labels, start: int, end: int) -> Labels:
    """Those of some frames, which may be hard even if others are soft."""
    if isinstance(labels, bytes):
        return labels[start * LABEL_BYTES : end * LABEL_BYTES]
    return simplify(labels[start:end])


def read_cells(cursor: Cursor, count: int) -> Hard:
    """Binary integers, each with its size byte."""
    cells = bytearray(cursor.take(count * SIZED_INT.size))
    if cells[:: SIZED_INT.size] != b"\4" * count:
        raise FormatError("expected a vector of 4-byte integers")
    del cells[:: SIZED_INT.size]
    return bytes(cells)


def parse_integers(text: bytes) -> Hard:
    if text.strip() and not text.translate(None, b"0123456789 "):
        values = np.fromstring(text, np.int64, sep=" ")
        if values.max() < 2**31:
            return values.astype("<i4").tobytes()
    return np.array([*map(parse_int, text.split())], "<i4").tobytes()


def read_alignment(cursor: Cursor, binary: bool) -> Hard:
    if binary:
        return _checked(read_cells(cursor, cursor.count(True, MAX_FRAMES)))
    line = cursor.line().strip()
    if line.startswith(b"[") and line.endswith(b"]") and line.count(b"[") == 1:
        line = line[1:-1]  # As kaldiio writes them.
    return _checked(parse_integers(line))


def read_posterior(cursor: Cursor, binary: bool) -> Labels:
    if not binary:
        return _checked(simplify(_parse_posterior(cursor.line())))
    frames = cursor.count(True, MAX_FRAMES)
    size = frames * _HARD_FRAME.itemsize
    if len(ahead := cursor.peek(size)) == size and _are_hard(ahead):
        return _checked(np.frombuffer(cursor.take(size), _HARD_FRAME)["label"].tobytes())
    return _checked(simplify(read_soft(cursor, True, frames)))


def read_soft(cursor: Cursor, binary: bool, frames: int) -> Soft:
    if not binary:
        return [
            _parse_frame([cursor.word() for _ in range(2 * cursor.count(False))])
            for _ in range(frames)
        ]
    soft: Soft = []
    while len(soft) < frames:
        left = frames - len(soft)
        found = _SHORT_FRAMES.findall(cursor.data, cursor.at, cursor.at + left * _MAX_SHORT_BYTES)
        if short := list(filter(None, found[:left])):
            soft += short
            cursor.at += sum(map(len, short))
            continue
        count = cursor.count(True, _MAX_PAIRS)
        soft.append(sized_int(count) + cursor.take(count * _PAIR.size))
        if soft[-1][:: SIZED_INT.size].strip(b"\4"):
            raise FormatError("expected pairs of a label and a weight")
    return soft


def simplify(soft: Soft) -> Labels:
    """The hard form, if every frame has one label of weight 1."""
    if not _are_hard(b"".join(soft)):
        return soft
    return b"".join([frame[_LABEL_AT : _LABEL_AT + LABEL_BYTES] for frame in soft])


def _are_hard(soft: bytes) -> bool:
    """Whether frames, end to end, differ from one of label 0 and weight 1 only in their labels."""
    frames, rest = divmod(len(soft), len(_LABEL_0))
    if rest:
        return False
    blanked = bytearray(soft)
    for at in range(_LABEL_AT, _LABEL_AT + LABEL_BYTES):
        blanked[at :: len(_LABEL_0)] = bytes(frames)
    return blanked == _LABEL_0 * frames


def pairs(frame: bytes) -> list[tuple[int, float]]:
    return [(label, weight) for _, label, _, weight in _PAIR.iter_unpack(frame[SIZED_INT.size :])]


def _checked(labels: AnyLabels) -> AnyLabels:
    if isinstance(labels, bytes):
        signs = labels[LABEL_BYTES - 1 :: LABEL_BYTES]
        lowest = 0 if signs.isascii() else as_array(labels).min()
    elif b"".join(labels)[SIZED_INT.size - 1 :: SIZED_INT.size].isascii():
        lowest = 0
    else:
        lowest = min((label for frame in labels for label, _ in pairs(frame)), default=0)
    if lowest < 0:
        raise FormatError(f"it has the negative label {lowest}; labels are pdf ids, from 0")
    return labels


def _parse_posterior(line: bytes) -> Soft:
    *frames, rest = line.split(b"]")
    opened = [frame.strip() for frame in frames]
    if rest.strip() or not all(frame.startswith(b"[") for frame in opened):
        raise FormatError(
            "expected posteriors such as `[ 3 1 ] [ 7 0.5 8 0.5 ]`; ali-to-post converts alignments"
        )
    return [_parse_frame(frame[1:].split()) for frame in opened]


def _parse_frame(words: Sequence[bytes]) -> bytes:
    try:
        weights: Iterable[float] = map(float, words[1::2])
        found = zip(map(parse_int, words[::2]), weights, strict=True)
        packed = [_PAIR.pack(4, label, 4, weight) for label, weight in found]
    except (ValueError, OverflowError) as error:
        text = shown(b" ".join(words))
        raise FormatError(f"expected pairs of a label and a weight, not {text}") from error
    return sized_int(len(packed)) + b"".join(packed)
