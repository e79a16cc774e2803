"""Cutting one text file into spans of whole lines, in a single pass over its bytes."""

import hashlib
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from corpusmill.corpora.text.randomness import GOLDEN_GAMMA
from corpusmill.hashing import DIGEST_LENGTH

_LF, _CR, _SPACE = b"\n\r "
_MARGIN = 16  # The bytes on each side of a line end that decide whether to cut there.
_MAX_WINDOW_BYTES = 1 << 22  # Choosing a cut holds five times this, in Snakemake's own process.
_BLOCK_BYTES = 1 << 18  # Small enough to stay in the processor's cache between passes.
_NEW_DOCUMENT = re.compile(rb"\s*(#.*\n)*#\s*newdoc\b")  # Among a CoNLL-U sentence's comments.


class Cut(NamedTuple):
    start: int
    end: int
    first_line: int
    digest: str
    is_final: bool
    """The file ends here, or a treebank's next document starts, which the span cannot tell."""


def cut_file(file: IO[bytes], target_bytes: int, *, only_at_blank_lines: bool) -> Iterator[Cut]:
    """Cut after three to five quarters of `target_bytes`, at a blank line if there is one.

    The text around a line end decides whether it is the cut, so an edit seldom moves the others.
    """
    width = min(max(target_bytes // 2, 8 * _MARGIN), _MAX_WINDOW_BYTES)
    span, rest = _Span(0, 1), b""
    while True:
        span.add(rest)
        span.read(file, 3 * target_bytes // 4)
        while len(window := file.read(width)) == width:
            if at := _best_cut(window, only_at_blank_lines):
                break
            span.add(window)
        else:
            span.add(window)
            yield span.cut(is_final=True)
            return
        span.add(window[:at])
        yield span.cut(is_final=only_at_blank_lines and bool(_NEW_DOCUMENT.match(window, at)))
        span, rest = _Span(span.end, span.next_line), window[at:]


class _Span:
    """The digest and the line count of the bytes added so far."""

    def __init__(self, start: int, first_line: int) -> None:
        self.start = self.end = start
        self.first_line = self.next_line = first_line
        self._hash = hashlib.sha256()
        self._after_cr = False

    def read(self, file: IO[bytes], size: int) -> None:
        while block := file.read(max(0, min(_BLOCK_BYTES, self.start + size - self.end))):
            self.add(block)

    def add(self, block: bytes) -> None:
        if not block:
            return
        self._hash.update(block)
        self.end += len(block)
        codes = np.frombuffer(block, np.uint8)
        is_lf = codes == _LF
        self.next_line += int(np.count_nonzero(is_lf)) - (self._after_cr and block[0] == _LF)
        self._after_cr = block[-1] == _CR
        if _CR in block:
            self.next_line += int(np.count_nonzero((codes[:-1] == _CR) & ~is_lf[1:]))
            self.next_line += self._after_cr

    def cut(self, *, is_final: bool) -> Cut:
        digest = self._hash.hexdigest()[:DIGEST_LENGTH]
        return Cut(self.start, self.end, self.first_line, digest, is_final)


def _best_cut(window: bytes, only_at_blank_lines: bool) -> int | None:
    """The offset after the line end whose surroundings have the least hash."""
    codes = np.frombuffer(window, np.uint8)
    line_end = _LF if _LF in window else _CR
    ends = np.flatnonzero(codes[_MARGIN:-_MARGIN] == line_end) + _MARGIN
    before = codes[ends - 1]
    blank = ends[(before == line_end) | ((before == _CR) & (codes[ends - 2] == _LF))]
    if len(blank) or only_at_blank_lines:
        ends = blank
    elif (opens_text := codes[ends + 1] > _SPACE).any():
        ends = ends[opens_text]  # Not before a line of spaces, which ends this span's document.
    if not len(ends):
        return None
    words = np.ndarray(len(window) - 7, "<u8", window, strides=1)
    hashes = np.zeros(len(ends), np.uint64)
    for offset in range(-_MARGIN, _MARGIN, 8):
        hashes = (hashes ^ (hashes >> np.uint64(32)) ^ words[ends + offset]) * GOLDEN_GAMMA
    return int(ends[hashes.argmin()]) + 1
