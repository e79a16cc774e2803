"""Finding audio that goes on past the length in its header, where libsndfile would stop.

A pipe, or a recorder that lost power, leaves such a WAV. Joining files end to end makes others.
"""

import mmap
import os
import re
from pathlib import Path
from typing import IO

import soundfile

from corpusmill.formats.rejections import RecordError

_CHUNK_HEADER_BYTES = 8
_MAX_CHUNKS = 64
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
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
