"""A Praat TextGrid as a transcript: a tier for each speaker, an interval for each utterance."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.corpora.lines import encoding_advice
from corpusmill.formats.rejections import RecordError

Interval = tuple[float, float, str]
Turn = tuple[str, float, float | None, str]
"""The speaker if a tier names one, the start, the duration and the text."""

# Praat reads strings and free-standing numbers and skips the rest, so this covers the long and
# the short form. praatio is not used: it drops what follows a damaged interval without a word.
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE](?:-\d+|\+?0*\d\d?))?"  # Windows writes 6.25e-005.
_VALUE = re.compile(rf'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])({_NUMBER})(?!\S)')
_TIER_KIND = re.compile(
    r"(?:(?P<speaker>.*) - )?(?:(?P<words>words?)"
    r"|(?P<other>phones?|phonemes?|syllables?|notes?|events|comments?|translations?|gloss(?:es)?)"
    r"|utterances?|sentences?|text|transcript(?:ion)?s?|orthography)",
    re.IGNORECASE,
)


def read_turns(path: str, encoding: str) -> list[Turn]:
    turns: list[Turn] = []
    aligned: list[Turn] = []
    for name, intervals in read_tiers(path, encoding):
        kind = _TIER_KIND.fullmatch(name)
        speaker = kind["speaker"] or "" if kind else name
        if not intervals or (kind and kind["other"]):
            continue
        if kind and kind["words"] and all(len(label.split()) == 1 for *_, label in intervals):
            aligned.append((speaker, 0.0, None, " ".join(label for *_, label in intervals)))
        else:
            turns += [(speaker, start, round(end - start, 9), t) for start, end, t in intervals]
    return turns or aligned


def read_tiers(path: str | Path, encoding: str = "utf-8") -> list[tuple[str, list[Interval]]]:
    """Each interval tier's name, and its intervals that have text; or `RecordError`."""
    values = _Values(_read_text(path, encoding))
    if not values.string().startswith("ooTextFile") or values.string() != "TextGrid":
        raise RecordError("malformed_textgrid", "it does not start as a TextGrid does")
    values.number(), values.number()
    tiers = []
    for _ in range(int(values.number())):
        kind, name = values.string(), values.string()
        values.number(), values.number()
        entries = range(int(values.number()))
        if kind == "IntervalTier":
            intervals = [(values.number(), values.number(), values.string()) for _ in entries]
            tiers.append((name, [interval for interval in intervals if interval[2]]))
        else:
            for _ in entries:
                values.number(), values.string()
    values.end()
    return tiers


def _read_text(path: str | Path, encoding: str) -> str:
    content = Path(path).read_bytes()
    if content.startswith(b"ooBinaryFile"):
        raise RecordError("malformed_textgrid", "it is binary; in Praat, save it as a text file")
    is_utf16 = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        return re.sub(r"\r\n?", "\n", content.decode("utf-16" if is_utf16 else encoding))
    except UnicodeError as error:
        raise RecordError("bad_encoding", encoding_advice(path, encoding)) from error


class _Values:
    def __init__(self, text: str) -> None:
        self._matches: Iterator[re.Match[str]] = (m for m in _VALUE.finditer(text) if m.lastindex)

    def string(self) -> str:
        return self._next(1, "a text in quotes").replace('""', '"').strip()

    def number(self) -> float:
        return float(self._next(2, "a number"))

    def end(self) -> None:
        if match := next(self._matches, None):
            raise _unexpected(match, "the end, by the file's own counts,")

    def _next(self, group: int, expected: str) -> str:
        match = next(self._matches, None)
        if match is None:
            raise RecordError("malformed_textgrid", f"it ends where {expected} should be")
        if match.lastindex != group:
            raise _unexpected(match, expected)
        return match[group]


def _unexpected(match: re.Match[str], expected: str) -> RecordError:
    line = match.string.count("\n", 0, match.start()) + 1
    return RecordError(
        "malformed_textgrid", f"line {line} has {match[0]} where {expected} should be"
    )
