"""Finding audio that goes on past the length in its header, where libsndfile would stop.

A pipe, or a recorder that lost power, leaves such a WAV. Joining files end to end makes others.
"""

import mmap
import os
import re
import sys
from pathlib import Path
from typing import IO

import soundfile

from corpusmill.formats.rejections import RecordError

_CHUNK_HEADER_BYTES = 8
_MAX_CHUNKS = 64
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_FLAC_HEAD_BYTES = 10  # That start, and the number of samples in a frame.
_FLAC_FRAME = re.compile(rb"\xff\xf8")
_FLAC_SIZE_BYTES, _FLAC_RATE_BYTES = {6: 1, 7: 2}, {12: 1, 13: 2, 14: 2}
_MAX_SAMPLE_BYTES = 4
_OGG_START = re.compile(rb"OggS\0\x02")
_MAX_PADDING_SAMPLES = 4096  # What an encoder adds at both ends, and the header leaves out.


def plays_otherwise(stream: soundfile.SoundFile, label: str) -> bool:
    """Whether a player would start or end a compressed file elsewhere than libsndfile does."""
    if stream.format == "OGG":
        return _starts_twice(stream.name, _OGG_START)
    if stream.format not in ("FLAC", "MP3"):
        return False
    if stream.format == "FLAC" and _starts_twice(stream.name, _FLAC_START):
        # libsndfile reads only the first, and FFmpeg may lose a frame where they meet.
        detail = f"{label} is several FLAC files end to end; join them with an audio program"
        raise RecordError("corrupt_audio", detail)
    if stream.format == "FLAC" and _ends_as_stated(stream):
        return False
    from corpusmill.formats.audio.playback import list_packets

    if (packets := list_packets(stream.name)) is None:
        return False
    # If an MP3 does not state its encoder's delay, libsndfile guesses and a player skips none.
    if stream.format == "MP3" and not packets.skipped_s:
        return True
    return packets.length_s * stream.samplerate > stream.frames + _MAX_PADDING_SAMPLES


def _starts_twice(path: str, start: re.Pattern[bytes]) -> bool:
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return len(start.findall(content)) > 1


def _ends_as_stated(flac: soundfile.SoundFile) -> bool:
    """Whether the frame that its header makes the last is so, which spares asking FFmpeg."""
    with Path(flac.name).open("rb") as file:
        if not (start := _FLAC_START.match(head := file.read(_FLAC_HEAD_BYTES))):
            return False
        block = int.from_bytes(head[start.end() :], "big")
        if not 0 < block <= _MAX_PADDING_SAMPLES:
            return False
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - block * flac.channels * _MAX_SAMPLE_BYTES))
        tail = file.read()
    last = (flac.frames - 1) // block
    return 0 <= last < sys.maxunicode and _has_frame(tail, last) and not _has_frame(tail, last + 1)


def _has_frame(flac: bytes, number: int) -> bool:
    """A frame opens with a mark, two bytes of format, its number as if in UTF-8, and a checksum.

    A size or a rate for which the format has no code stands before the checksum.
    """
    coded = chr(number).encode(errors="surrogatepass")
    for start in (mark.start() for mark in _FLAC_FRAME.finditer(flac)):
        if flac.startswith(coded, start + 4):
            size, rate = divmod(flac[start + 2], 16)
            spelled = _FLAC_SIZE_BYTES.get(size, 0) + _FLAC_RATE_BYTES.get(rate, 0)
            if not _crc8(flac[start : start + 4 + len(coded) + spelled + 1]):
                return True
    return False


def _crc8(content: bytes) -> int:
    """0 if the last byte is the checksum of the others."""
    remainder = 0
    for byte in content:
        remainder ^= byte
        for _ in range(8):
            remainder = remainder << 1 ^ (0x107 if remainder & 0x80 else 0)
    return remainder


def is_unfinished_wav(file: IO[bytes]) -> bool:
    """Whether samples follow the end that a WAV's header gives them."""
    start = file.read(12)
    if start[:4] != b"RIFF" or start[8:] != b"WAVE":
        return False
    for _ in range(_MAX_CHUNKS):
        name, size = _chunk_header(file)
        if name == b"data":
            return not _only_metadata_follows(file, file.tell() + size)
        file.seek(size + size % 2, os.SEEK_CUR)
    return False


def _chunk_header(file: IO[bytes]) -> tuple[bytes, int]:
    header = file.read(_CHUNK_HEADER_BYTES)
    return header[:4], int.from_bytes(header[4:], "little")


def _only_metadata_follows(file: IO[bytes], position: int) -> bool:
    total = os.fstat(file.fileno()).st_size
    if position + _CHUNK_HEADER_BYTES > total:
        return True
    for start in (position, position + 1):  # Not every writer pads a chunk to an even size.
        file.seek(start)
        name, size = _chunk_header(file)
        if name[:3] in (b"ID3", b"TAG") or (_CHUNK_NAME.fullmatch(name) and size < total):
            return True
    return False
