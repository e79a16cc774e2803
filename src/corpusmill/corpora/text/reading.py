"""Reading a text shard's lines and sentences."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

from corpusmill.corpora.files.lines import (
    Line,
    check_decoded,
    decode_lines,
    open_bytes,
    parse_json_object,
)
from corpusmill.corpora.limits import MAX_SENTENCE_CHARACTERS
from corpusmill.corpora.text.sentences import split_sentences
from corpusmill.errors import ChangedInputError
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import normalize
from corpusmill.records import Rejection, TextShard, TextSpan

if TYPE_CHECKING:
    from corpusmill.corpora.text.repair import Repairer

_BUFFER_BYTES = 1 << 18


@contextmanager
def open_span(span: TextSpan) -> Iterator[IO[bytes]]:
    """A span as a binary file of its own, to read a little at a time."""
    with open_bytes(span.path) as file:
        file.seek(span.start)
        yield io.BufferedReader(_SpanBytes(file, span), _BUFFER_BYTES)


def read_span_lines(span: TextSpan, encoding: str) -> Iterator[Line]:
    """A span's numbered lines. One that is too long, or not in `encoding`, is a rejection."""
    with open_span(span) as file:
        for number, line in decode_lines(file, encoding, span.path, span.first_line):
            try:
                if isinstance(line, str):
                    check_decoded(line, span.path, encoding)
                yield number, line
            except RecordError as error:
                yield number, error.rejection("", f"{span.path}:{number}")


def read_sentences(
    shard: TextShard, repairer: "Repairer | None" = None
) -> Iterator[str | Rejection]:
    """A `raw` or `transcripts` shard's normalised sentences, with one "" after each document.

    A document that goes on in the next shard is not followed by "".
    """
    yield from shard.rejections
    in_document = False
    for item in _sentences_and_blanks(shard, repairer):
        if item != "" or in_document:
            yield item
        if isinstance(item, str):
            in_document = bool(item)


class _SpanBytes(io.RawIOBase):
    """A span's bytes, which must be those that the scan saw."""

    def __init__(self, file: IO[bytes], span: TextSpan) -> None:
        self._file, self._span = file, span
        self._left = span.end - span.start
        self._hash = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._file.read(min(len(buffer), self._left))
        buffer[: len(block)] = block
        self._left -= len(block)
        self._hash.update(block)
        if not block and not self._hash.hexdigest().startswith(self._span.digest):
            raise ChangedInputError(self._span.path)
        return len(block)


def _sentences_and_blanks(
    shard: TextShard, repairer: "Repairer | None"
) -> Iterator[str | Rejection]:
    for transcript in shard.lines:
        yield from _split(transcript, shard)
    for span in shard.spans:
        lines = read_span_lines(span, shard.encoding)
        for number, line in repairer.lines(span, lines) if repairer else lines:
            try:
                if isinstance(line, Rejection):
                    yield line
                elif span.is_json and line.strip():
                    text = _document(line, span, shard)
                    yield from _paragraphs(repairer.repair(text) if repairer else text, shard)
                    yield ""
                elif repairer and (text := repairer.repair(line)) != line:
                    yield from _paragraphs(text, shard)
                else:
                    yield from _checked(_split(line, shard))
            except RecordError as error:
                yield error.rejection("", f"{span.path}:{number}")
        if span.ends_file:
            yield ""


def _document(line: str, span: TextSpan, shard: TextShard) -> str:
    record = parse_json_object(line, span.path, shard.encoding)
    text = next((value for key, value in record.items() if key.lower() == "text"), None)
    if not isinstance(text, str):
        raise RecordError("malformed_line", "the object has no string named `text`")
    if not normalize(text[:100]) and not normalize(text):
        raise RecordError("empty_document", "the object's `text` is empty")
    return text


def _paragraphs(text: str, shard: TextShard) -> list[str]:
    return _checked([s for paragraph in text.splitlines() for s in _split(paragraph, shard) if s])


def _split(line: str, shard: TextShard) -> list[str]:
    return split_sentences(normalize(line)) if shard.split_sentences else [normalize(line)]


def _checked(sentences: list[str]) -> list[str]:
    for sentence in sentences:
        if len(sentence) > MAX_SENTENCE_CHARACTERS:
            detail = f"the line has a sentence of over {MAX_SENTENCE_CHARACTERS:,} characters"
            raise RecordError("line_too_long", detail)
    return sentences
