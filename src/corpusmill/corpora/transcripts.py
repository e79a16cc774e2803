"""Files that hold one recording's transcript: plain text, or a TextGrid."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from corpusmill.corpora.entries import Source
from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.corpora.lines import check_decoded, encoding_advice
from corpusmill.corpora.readers.textgrid import Turn, read_turns
from corpusmill.formats.rejections import RecordError

# A TextGrid beside a plain transcript is most often an earlier alignment, so it comes last.
TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".textgrid")

Content = str | list[Turn] | RecordError
"""A plain transcript's text, a TextGrid's turns, or why the file has neither."""


def read_transcripts(source: Source, paths: Iterable[str]) -> dict[str, Content]:
    encoding = source.corpus.encoding
    facts = source.cache.facts(f"transcript {encoding}", paths, partial(_learn, encoding=encoding))
    return {path: _content(fact) for path, fact in facts.items()}


def _content(fact: Any) -> Content:
    if isinstance(fact, OSError):
        return RecordError("unreadable_file", fact.strerror or str(fact))
    return RecordError(**fact) if isinstance(fact, dict) else fact


def _learn(path: str, encoding: str) -> Any:
    try:
        if path.lower().endswith(".textgrid"):
            return read_turns(path, encoding)
        with Path(path).open(encoding=encoding) as file:
            text = file.read(MAX_LINE_CHARACTERS + 1)
        if len(text) > MAX_LINE_CHARACTERS:
            detail = f"the file has over {MAX_LINE_CHARACTERS:,} characters"
            raise RecordError("transcript_too_long", detail)
        check_decoded(text, path, encoding)
        return text.strip("\ufeff\x1a\n ")
    except UnicodeError:
        return {"reason": "bad_encoding", "detail": encoding_advice(path, encoding)}
    except RecordError as error:
        return {"reason": error.reason, "detail": str(error)}
