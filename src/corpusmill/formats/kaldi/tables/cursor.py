"""Reading the words and numbers that Kaldi's objects are made of."""

import io
import os
import re
import stat
import struct
from typing import IO

from corpusmill.errors import UserError

BINARY_MARK = b"\0B"
SIZED_INT = struct.Struct("<Bi")
"""In binary, a number follows a byte that gives its size."""

MAX_WORD_BYTES = 4096
BARE_RETURNS = "its lines end in carriage returns alone; save it with Unix line ends"

_MAX_OBJECT_BYTES = 2**31
_FIRST_READ_BYTES = 4096
_MAX_READ_BYTES = 2**19
_WORD = re.compile(rb"\s*+(\S*+)[ \t]?")
_SPACE = re.compile(rb"\s*+")


class FormatError(UserError):
    """Bytes that are not what the format says. The table's reader adds the file and the key."""


def sized_int(value: int) -> bytes:
    return SIZED_INT.pack(4, value)


def shown(text: bytes) -> str:
    """A key or a word from a file, quoted, and safe to print whatever it holds."""
    return repr(text[:200].decode(errors="replace"))


class Cursor:
    """A position in a stream, with a buffer that parsers may match patterns against.

    A length found in the stream is never trusted: the buffer grows only by bytes that exist.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self.data = b""
        self.at = 0
        self._stream = stream
        self._origin = 0
        self._read_bytes = _FIRST_READ_BYTES
        self._file_bytes = None
        if not isinstance(stream, io.BytesIO):
            status = os.fstat(stream.fileno())
            self._file_bytes = status.st_size if stat.S_ISREG(status.st_mode) else None

    @property
    def offset(self) -> int:
        return self._origin + self.at

    def seek(self, offset: int) -> None:
        if 0 <= offset - self._origin <= len(self.data):
            self.at = offset - self._origin
            return
        if self._file_bytes is None or offset > self._file_bytes:
            raise FormatError(f"there is no byte {offset}; the archive is shorter than its index")
        self._stream.seek(offset)
        self.data, self.at, self._origin = b"", 0, offset
        self._read_bytes = _FIRST_READ_BYTES

    def fill(self, size: int) -> bool:
        """Buffer `size` bytes past the position. False if the stream ends before that."""
        missing = size - (len(self.data) - self.at)
        if missing <= 0:
            return True
        pieces = [self.data[self.at :]]
        while missing > 0 and (piece := self._stream.read(self._next_read(missing))):
            pieces.append(piece)
            missing -= len(piece)
        self._origin += self.at
        self.data, self.at = b"".join(pieces), 0
        return missing <= 0

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left."""
        self.fill(size)
        return self.data[self.at : self.at + size]

    def take(self, size: int) -> bytes:
        if self.at + size > len(self.data):
            if size > _MAX_OBJECT_BYTES:
                raise FormatError(f"a length of {size} bytes is too large; the file is corrupt")
            beyond = self._file_bytes is not None and self.offset + size > self._file_bytes
            if beyond or not self.fill(size):
                raise FormatError("it ends in the middle of a record; it is truncated or corrupt")
        self.at += size
        return self.data[self.at - size : self.at]

    def take_into(self, buffer: memoryview) -> int:
        """Read straight into `buffer`, until it is full or the stream ends. Returns the size."""
        held = self.data[self.at : self.at + len(buffer)]
        buffer[: len(held)] = held
        self.at += len(held)
        if len(held) == len(buffer):
            return len(held)
        size: int = self._stream.readinto(buffer[len(held) :])  # type: ignore[attr-defined]
        self.data, self.at, self._origin = b"", 0, self.offset + size
        return len(held) + size

    def put_back(self, taken: bytes) -> None:
        """Step back over these bytes, which were the last to be taken."""
        self.data, self.at, self._origin = taken + self.data[self.at :], 0, self.offset - len(taken)

    def skip(self, expected: bytes) -> bool:
        """Pass these bytes, if they come next."""
        self.fill(len(expected))
        if found := self.data.startswith(expected, self.at):
            self.at += len(expected)
        return found

    def at_end(self) -> bool:
        """Pass white space, and say whether anything follows it."""
        while self.fill(1):
            self.at = _SPACE.match(self.data, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.data):
                return False
        return True

    def word(self) -> bytes:
        """The next word, passing the one space or tab that ends it."""
        while True:
            match = _WORD.match(self.data, self.at)
            assert match
            if len(match[1]) > MAX_WORD_BYTES:
                raise FormatError(f"a key or token is too long: {shown(match[1][:40])}")
            if match.end(1) < len(self.data):
                self.at = match.end()
                return match[1]
            self.at = match.start(1)
            if not self.fill(len(match[1]) + 1):
                raise FormatError("it ends in the middle of a record; it is truncated or corrupt")

    def expect(self, token: bytes) -> None:
        if (word := self.word()) != token:
            raise FormatError(f"expected {token.decode()}, not {shown(word[:40])}")

    def until(self, end: bytes, required: bool = True) -> bytes:
        """The text before the next `end` byte, which is passed too."""
        pieces = []
        while self.fill(1):
            found = self.data.find(end, self.at)
            pieces.append(self.data[self.at : found if found >= 0 else None])
            if b"\0" in pieces[-1]:
                raise FormatError("there are binary bytes in a text record")
            self.at = found + 1 if found >= 0 else len(self.data)
            if found >= 0:
                return b"".join(pieces)
        if required:
            raise FormatError(f"it ends before the closing {end.decode()}; it is truncated")
        return b"".join(pieces)

    def line(self) -> bytes:
        line = self.until(b"\n", required=False)
        if b"\r" in line.strip():
            raise FormatError(BARE_RETURNS)
        return line

    def count(self, binary: bool, most: int = 2**31) -> int:
        """A length. `most` keeps a corrupt one from pulling a large archive into memory."""
        if binary:
            size, value = SIZED_INT.unpack(self.take(SIZED_INT.size))
            if size != 4:
                raise FormatError("expected a 4-byte integer; it is corrupt, or of another kind")
        else:
            value = parse_int(self.word())
        if not 0 <= value <= most:
            raise FormatError(f"a count cannot be {value}; the file is corrupt")
        return value

    def _next_read(self, missing: int) -> int:
        """Each consecutive read is twice the last, so a jump reads little and a scan reads much."""
        self._read_bytes = min(max(2 * self._read_bytes, missing), _MAX_READ_BYTES)
        return self._read_bytes


def parse_int(word: bytes) -> int:
    if not re.fullmatch(rb"[-+]?\d{1,10}", word) or not -(2**31) <= int(word) < 2**31:
        raise FormatError(f"expected a 32-bit integer, not {shown(word[:40])}")
    return int(word)
