"""Reading users' text files line by line, so that a bad line does not lose the others."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from pydantic_core import from_json

from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.errors import UserError
from corpusmill.formats.plain_text import as_text, encoding_of
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Undecodable bytes become lone surrogates, and UTF-16 read as anything else is full of NULs.
_UNDECODED = re.compile("[\0\ud800-\udfff]")

Line = tuple[int, str | Rejection]
"""A line's number and its text, without the line end."""


def open_bytes(path: str | Path) -> IO[bytes]:
    """Open a file, decompressing it if its name says so."""
    reads.declare(path)
    return cast(IO[bytes], _OPENERS.get(Path(path).suffix.lower(), open)(path, "rb"))


def content_suffix(path: str | Path) -> str:
    """The extension in lower case, before any that stands for compression."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix


def read_lines(path: Path, encoding: str) -> Iterator[Line]:
    """A manifest's lines. Bytes that do not decode are kept, for `check_decoded` to find."""
    try:
        with open_bytes(path) as file:
            if b"\0" in (head := file.read(64)) and not is_wide(encoding_of(head, encoding)):
                raise UserError(encoding_advice(path, encoding))
            file.seek(0)
            yield from decode_lines(file, encoding, path)
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {path}: {cause}.") from error


def decode_lines(
    file: IO[bytes], encoding: str, path: str | Path, first_line: int = 1
) -> Iterator[Line]:
    text = as_text(file, encoding, errors="surrogateescape")
    try:
        lines = iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, first_line):
            if line[-1] == "\n" or len(line) <= MAX_LINE_CHARACTERS:
                yield number, line.strip("\n\ufeff\x1a")  # Old editors end a file with Ctrl-Z.
                continue
            next((rest for rest in lines if rest[-1] == "\n"), None)
            first_word = "".join(line[:100].split()[:1])
            detail = f"the line has over {MAX_LINE_CHARACTERS:,} characters"
            yield number, Rejection(first_word, f"{path}:{number}", "line_too_long", detail)
    except UnicodeError as error:
        raise UserError(encoding_advice(path, encoding)) from error


def is_wide(encoding: str) -> bool:
    """Whether a line end takes several bytes, as in UTF-16."""
    return "\n".encode(encoding).count(0) > 0


def check_decoded(text: str, path: str | Path, encoding: str) -> None:
    if not text.isprintable() and _UNDECODED.search(text):
        raise RecordError("bad_encoding", encoding_advice(path, encoding))


def encoding_advice(path: str | Path, encoding: str) -> str:
    return (
        f"{path} is not {encoding.upper()} text. Save it as that, or set the corpus's `encoding` "
        "(such as cp1252 or utf-16)."
    )


def parse_json_object(line: str, path: str | Path, encoding: str) -> dict[str, Any]:
    check_decoded(line, path, encoding)
    try:
        value = from_json(line.strip(), cache_strings="keys")
    except ValueError as error:
        problem = str(error).replace("line 1 ", "")
        raise RecordError("malformed_line", f"not valid JSON: {problem}") from error
    if not isinstance(value, dict):
        raise RecordError("malformed_line", "not a JSON object")
    return value
