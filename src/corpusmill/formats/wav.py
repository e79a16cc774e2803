"""WAV headers whose length is wrong, as a pipe or a recorder that lost power leaves them."""

import os
import re
from typing import IO

_CHUNK_HEADER_BYTES = 8
_MAX_CHUNKS = 64
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


def true_data_size(file: IO[bytes]) -> tuple[int, bytes] | None:
    """If a WAV header understates its audio: where its size field is, and the right bytes.

    libsndfile copes with a size that is too large, but believes one that is too small.
    """
    start = file.read(12)
    if start[:4] != b"RIFF" or start[8:] != b"WAVE":
        return None
    total = os.fstat(file.fileno()).st_size
    for _ in range(_MAX_CHUNKS):
        name, size = _chunk_header(file)
        position = file.tell()
        if name == b"data":
            if _only_metadata_follows(file, position + size, total):
                return None
            return position - 4, min(total - position, 2**32 - 1).to_bytes(4, "little")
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
