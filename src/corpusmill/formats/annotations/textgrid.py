"""Praat's TextGrids, read whole so that they can be written back whole.

praatio is not used: it drops what follows a damaged interval without a word, and refuses two tiers
of one name, which Praat allows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpusmill.formats.annotations.tiers import (
    LABELS,
    ORIGIN,
    SUGGESTIONS,
    Interval,
    Tier,
    TierName,
    may_be_ours,
    named_apart,
    replaceable,
)
from corpusmill.formats.annotations.trigraphs import decode_trigraphs
from corpusmill.formats.plain_text import read_text
from corpusmill.formats.rejections import RecordError

# Praat reads strings and free-standing numbers and skips the rest, so this covers the long and
# the short form.
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE](?:-\d+|\+?0*\d\d?))?"  # Windows writes 6.25e-005.
_VALUE = re.compile(rf'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])({_NUMBER})(?!\S)')


class _Row(NamedTuple):
    """A tier as it is stored, with its empty intervals. A point ends where it starts."""

    name: str
    entries: list[Interval]
    has_points: bool = False

    @property
    def labelled(self) -> list[Interval]:
        stripped = (Interval(a, b, decode_trigraphs(text.strip())) for a, b, text in self.entries)
        return [interval for interval in stripped if interval.text]


@dataclass(frozen=True)
class TextGrid:
    start_s: float
    end_s: float
    rows: tuple[_Row, ...] = ()

    def tiers(self) -> list[Tier]:
        """The interval tiers."""
        ours = self._ours()
        return [
            Tier(row.name.strip(), row.labelled, is_ours=number in ours)
            for number, row in enumerate(self.rows)
            if not row.has_points
        ]

    def with_alignment(self, tiers: list[Tier], keep_lone_words: bool = True) -> "TextGrid":
        """With these tiers in place of an earlier alignment's, or else after all the others."""
        ours = self._ours(keep_lone_words)
        rows = [row for number, row in enumerate(self.rows) if number not in ours]
        place = min(ours, default=len(rows))
        named = named_apart(tiers, {row.name for row in rows})
        rows[place:place] = [_Row(tier.name, tier.intervals) for tier in named]
        entries = [entry for row in rows for entry in row.entries[:1] + row.entries[-1:]]
        start_s = min([self.start_s, *(entry.start_s for entry in entries)])
        return TextGrid(start_s, max([self.end_s, *(e.end_s for e in entries)]), tuple(rows))

    def save(self, path: Path) -> None:
        path.write_bytes("".join(f"{line}\n" for line in self._lines()).encode())

    def _ours(self, keep_lone_words: bool = True) -> set[int]:
        """A TextGrid cannot say who made a tier. An aligner's are `words` and `phones` together."""
        parsed = ((n, TierName.parse(r.name)) for n, r in enumerate(self.rows) if not r.has_points)
        names = {name: n for n, name in parsed if name and name.kind != "utterances"}
        words = [name for name in names if name.kind == "words"]
        words = [
            name for name in words if Tier("", self.rows[names[name]].labelled).has_single_words
        ]
        if keep_lone_words and len(names) < len(self.rows):  # It has more than an alignment.
            words = [name for name in words if name._replace(kind="phones") in names]
        latest = max((name.marks for name in words), default=0)
        pairs = {name for name in words if name.marks == latest}

        def is_ours(name: TierName) -> bool:
            if name.kind in (SUGGESTIONS, ORIGIN) or (pairs and name.kind in LABELS):
                return may_be_ours(str(name), (one.text for one in self.rows[names[name]].labelled))
            return name._replace(kind="words") in pairs

        ours = replaceable({str(name) for name in names if is_ours(name)})
        return {number for name, number in names.items() if str(name) in ours}

    def _lines(self) -> Iterator[str]:
        extent = [f"xmin = {_number(self.start_s)} ", f"xmax = {_number(self.end_s)} "]
        yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent)
        yield from ("tiers? <exists> ", f"size = {len(self.rows)} ", "item []: ")
        for number, row in enumerate(self.rows, 1):
            kind = "TextTier" if row.has_points else "IntervalTier"
            head = [f'class = "{kind}" ', f"name = {_quoted(row.name)} ", *extent]
            body = _points(row.entries) if row.has_points else _intervals(self._filled(row))
            yield f"    item [{number}]:"
            yield from (f"        {line}" for line in (*head, *body))

    def _filled(self, row: _Row) -> list[Interval]:
        """Praat needs an interval at every moment."""
        filled, reached_s = [], self.start_s
        for interval in row.entries:
            if interval.start_s > reached_s:
                filled.append(Interval(reached_s, interval.start_s, ""))
            filled.append(interval)
            reached_s = max(reached_s, interval.end_s)
        return filled + [Interval(reached_s, self.end_s, "")] * (reached_s < self.end_s)


def _intervals(intervals: list[Interval]) -> Iterator[str]:
    yield f"intervals: size = {len(intervals)} "
    for number, (start_s, end_s, text) in enumerate(intervals, 1):
        yield f"intervals [{number}]:"
        yield f"    xmin = {_number(start_s)} "
        yield f"    xmax = {_number(end_s)} "
        yield f"    text = {_quoted(text)} "


def _points(points: list[Interval]) -> Iterator[str]:
    yield f"points: size = {len(points)} "
    for number, (time_s, _, text) in enumerate(points, 1):
        yield f"points [{number}]:"
        yield f"    number = {_number(time_s)} "
        yield f"    mark = {_quoted(text)} "


def _number(time_s: float) -> str:
    """Not every reader takes an exponent."""
    text = repr(float(time_s))
    return f"{time_s:.17f}".rstrip("0") if "e-" in text else text.removesuffix(".0")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def read_textgrid(path: str | Path, encoding: str = "utf-8") -> TextGrid:
    """Raises `RecordError`, or `UnicodeError`."""
    with Path(path).open("rb") as file:
        if file.read(12) == b"ooBinaryFile":
            raise _malformed("it is binary; in Praat, save it as a text file")
    values = _Values(read_text(path, encoding))
    if not values.string().startswith("ooTextFile") or values.string() != "TextGrid":
        raise _malformed("it does not start as a TextGrid does")
    start_s, end_s = values.number(), values.number()
    rows = tuple(_read_row(values) for _ in range(int(values.number())))
    values.end()
    return TextGrid(start_s, end_s, rows)


def _read_row(values: "_Values") -> _Row:
    kind, name = values.string(), values.string()
    values.number(), values.number()
    entries = range(int(values.number()))
    if kind == "IntervalTier":
        return _Row(
            name, [Interval(values.number(), values.number(), values.string()) for _ in entries]
        )
    points = [(values.number(), values.string()) for _ in entries]
    return _Row(name, [Interval(time_s, time_s, text) for time_s, text in points], has_points=True)


class _Values:
    def __init__(self, text: str) -> None:
        self._matches: Iterator[re.Match[str]] = (m for m in _VALUE.finditer(text) if m.lastindex)

    def string(self) -> str:
        return self._next(1, "a text in quotes").replace('""', '"')

    def number(self) -> float:
        return float(self._next(2, "a number"))

    def end(self) -> None:
        if match := next(self._matches, None):
            raise _unexpected(match, "the end, by the file's own counts,")

    def _next(self, group: int, expected: str) -> str:
        match = next(self._matches, None)
        if match is None:
            raise _malformed(f"it ends where {expected} should be")
        if match.lastindex != group:
            raise _unexpected(match, expected)
        return match[group]


def _unexpected(match: re.Match[str], expected: str) -> RecordError:
    line = match.string.count("\n", 0, match.start()) + 1
    return _malformed(f"line {line} has {match[0]} where {expected} should be")


def _malformed(detail: str) -> RecordError:
    return RecordError("malformed_textgrid", detail)
