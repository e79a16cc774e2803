"""Users' text files. Excel and Praat save UTF-16, so a byte-order mark names the encoding."""

import codecs
import io
from pathlib import Path
from typing import IO, Any

import webencodings


def encoding_of(head: bytes, encoding: str) -> str:
    """That of a file which starts so, by its mark or else as given."""
    if codecs.lookup(encoding).name.startswith("utf-32"):  # Its mark starts as UTF-16's does.
        return encoding
    given = webencodings.Encoding(encoding, codecs.lookup(encoding))
    return str(webencodings.decode(head[:3], given, "ignore")[1].codec_info.name)


def as_text(file: Any, encoding: str, errors: str = "strict") -> IO[str]:
    """Of a buffered binary file. The text starts with its mark, if it has one."""
    return io.TextIOWrapper(file, encoding_of(file.peek(3), encoding), errors)


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """Without its mark, and with `\\n` for every line end. Raises `UnicodeError`."""
    with as_text(Path(path).open("rb"), encoding) as file:
        return file.read().removeprefix("\ufeff")
