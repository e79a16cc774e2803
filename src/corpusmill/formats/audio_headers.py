"""Audio headers that understate their length, which libsndfile would believe.

A pipe, or a recorder that lost power, leaves such a WAV. An MP3 may state no length at all, and
libsndfile then stops at a guess made from the first frame's bit rate.
"""

import os
import re
from typing import IO

_CHUNK_HEADER_BYTES = 8
_MAX_CHUNKS = 64
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")

_ID3_HEADER_BYTES = 10
_LAYER_3_FRAME = re.compile(rb"\0*(\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..)", re.DOTALL)
_MPEG_1_RATES = (44100, 48000, 32000)
_MAX_MP3_FRAMES = 2**24


def mended_header(file: IO[bytes]) -> bytes | None:
    """Bytes to put in place of all that precedes the position where this leaves the file."""
    start = file.read(12)
    if start[:4] == b"RIFF" and start[8:] == b"WAVE":
        return _wav_header(file)
    tag_bytes = sum(byte << 7 * place for place, byte in enumerate(start[9:5:-1]))
    file.seek(_ID3_HEADER_BYTES + tag_bytes if start[:3] == b"ID3" else 0)
    return _mp3_header(file)


def _wav_header(file: IO[bytes]) -> bytes | None:
    total = os.fstat(file.fileno()).st_size
    for _ in range(_MAX_CHUNKS):
        name, size = _chunk_header(file)
        position = file.tell()
        if name == b"data":
            if _only_metadata_follows(file, position + size, total):
                return None
            file.seek(0)
            return file.read(position)[:-4] + min(total - position, 2**32 - 1).to_bytes(4, "little")
        file.seek(size + size % 2, os.SEEK_CUR)
    return None


def _chunk_header(file: IO[bytes]) -> tuple[bytes, int]:
    header = file.read(_CHUNK_HEADER_BYTES)
    return header[:4], int.from_bytes(header[4:], "little")


def _only_metadata_follows(file: IO[bytes], position: int, total: int) -> bool:
    if position + _CHUNK_HEADER_BYTES > total:
        return True
    for start in (position, position + 1):  # Not every writer pads a chunk to an even size.
        file.seek(start)
        name, size = _chunk_header(file)
        if name[:3] in (b"ID3", b"TAG") or (_CHUNK_NAME.fullmatch(name) and size < total):
            return True
    return False


def _mp3_header(file: IO[bytes]) -> bytes | None:
    """A Xing frame that overstates the length, for a stream without one."""
    position, head = file.tell(), file.read(2048)
    match = _LAYER_3_FRAME.match(head)
    if not match or re.search(rb"Xing|Info", head[match.end() : match.end() + 40]):
        return None
    _, version, rates, mode = match[1]
    mpeg, rate_index, is_mono = version >> 3 & 3, rates >> 2 & 3, mode >> 6 == 3
    if rate_index >= len(_MPEG_1_RATES):
        return None
    # The frame takes the highest bit rate, with no checksum and no padding.
    if mpeg == 3:
        size, side_bytes = 144 * 320_000 // _MPEG_1_RATES[rate_index], 17 if is_mono else 32
    else:
        sample_rate = _MPEG_1_RATES[rate_index] // (2 if mpeg == 2 else 4)
        size, side_bytes = 72 * 160_000 // sample_rate, 9 if is_mono else 17
    header = bytes([0xFF, version | 1, 0xE0 | rate_index << 2, mode])
    xing = b"Xing" + (1).to_bytes(4) + _MAX_MP3_FRAMES.to_bytes(4)
    file.seek(position + match.start(1))
    return (header + bytes(side_bytes) + xing).ljust(size, b"\0")
