"""HTK parameter files, as chapter 5 of the HTK Book lays them out: big-endian throughout."""

import struct
from pathlib import Path

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.tables.compression import Floats
from corpusmill.formats.kaldi.tables.cursor import Cursor, FormatError

_HEADER = struct.Struct(">iiHH")  # frames, period in 100 ns, bytes in a frame, kind
_BASE_KIND = 0o77
_REAL_KINDS = {1, 2, 3, 4, 6, 7, 8, 9, 11}  # All but WAVEFORM, IREFC and DISCRETE
_COMPRESSED, _CHECKSUM, _QUANTISED = 0o2000, 0o10000, 0o40000


def read_htk(path: str | Path) -> Floats:
    """The features in an HTK file, compressed or not, with a row for each frame."""
    with Path(path).open("rb") as file:
        try:
            return read_htk_matrix(Cursor(file))
        except FormatError as error:
            raise UserError(f"Cannot read {path}: {error}.") from error


@np.errstate(all="ignore")
def read_htk_matrix(cursor: Cursor, binary: bool = False) -> Floats:
    """Read as `read_matrix` does. An HTK object has no text form, and no mark for binary."""
    frames, period, frame_bytes, kind = _HEADER.unpack(cursor.take(_HEADER.size))
    value_bytes = 2 if kind & _COMPRESSED else 4
    extra_frames = 4 if kind & _COMPRESSED else 0  # A scale and a bias, each as long as two frames
    if binary or frames < extra_frames or period < 0 or not frame_bytes:
        raise FormatError("it is not an HTK file in HTK's own, big-endian byte order")
    if (kind & _BASE_KIND) not in _REAL_KINDS or kind & _QUANTISED or frame_bytes % value_bytes:
        raise FormatError(f"it is not a big-endian HTK file of real features (kind {kind:#o})")
    dim = frame_bytes // value_bytes
    content = cursor.take(frames * frame_bytes)
    if kind & _CHECKSUM:
        cursor.take(2)
    if not kind & _COMPRESSED:
        return np.frombuffer(content, ">f4").reshape(frames, dim).astype(np.float32)
    scale, bias = np.frombuffer(content, ">f4", 2 * dim).reshape(2, dim)
    codes = np.frombuffer(content, ">i2").reshape(frames, dim)[extra_frames:]
    return (codes + bias) / scale
