"""Choosing and ordering the rows that the page asks for."""

import math
from collections import Counter, defaultdict
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from corpusmill.errors import UserError
from corpusmill.review.rows import Row
from corpusmill.review.search import Hits, WordIndex, whole
from corpusmill.speech.selection.fields import number_in

LABELS = ("corpus", "speaker", "split", "status")
_SUGGESTED_SPEAKERS, _SUGGESTED_VALUES = 1000, 100
_FIELD = "metadata."
_KEPT = ("kept", "suspect")


class Query(BaseModel, extra="forbid"):
    q: str = Field("", max_length=1000)
    corpus: str = ""
    speaker: str = ""
    split: str = ""
    status: str = ""
    """A row's own, or `rejected` for any reason."""
    decision: Literal["", "none", "any", "keep", "drop", "retype"] = ""
    field: str = ""
    value: str = ""
    """Of that field of the rows' `metadata`. With none, any value will do."""
    min_score: float | None = None
    max_score: float | None = None
    min_duration: float | None = None
    max_duration: float | None = None
    sort: str = "score"
    """A column, a key of the rows' `measures`, or `metadata.` and one of their fields."""
    descending: bool = False
    after: int = -1
    """The position of the last hit that the page has."""


class Listing:
    """Holds each column as an array of numbers, with text as its rank."""

    def __init__(self, rows: list[Row]) -> None:
        opens = [not row.is_cut_with(before) for before, row in pairwise(rows[:1] + rows)]
        self._index = WordIndex((row.text for row in rows), np.cumsum(opens))
        self._names = [row.name.casefold() for row in rows]
        self._details = {
            n: f"{row.rejection.source} {row.rejection.detail}".casefold()
            for n, row in enumerate(rows)
            if row.rejection
        }
        labels = {name: [getattr(row, name) for row in rows] for name in LABELS}
        self._counts = {name: Counter(values) for name, values in labels.items()}
        self._ranks: dict[str, dict[str, int]] = {}
        self._columns = {
            "score": np.array([row.score for row in rows]),
            "duration": np.array([row.end_s - row.start_s for row in rows]).round(6),
        }
        for name, values in (labels | {"id": self._names}).items():
            ranks = self._ranks[name] = {v: n for n, v in enumerate(sorted(set(values) - {""}))}
            self._columns[name] = np.array([ranks.get(value, math.nan) for value in values])
        self._rows, self._measures = rows, sorted(set(chain(*(r.measures or () for r in rows))))
        self._fields: dict[str, Counter[str]] = defaultdict(Counter)
        for field, value in chain(*(row.metadata.items() for row in rows if row.metadata)):
            self._fields[field][str(value)] += 1
        self._is_rejected = np.array([row.status not in _KEPT for row in rows], bool)

    def choices(self) -> dict[str, Any]:
        """For each filter, its values with the number of rows that have them."""
        limits = {"speaker": _SUGGESTED_SPEAKERS}
        measures = [name for name in self._measures if name not in self._columns]
        fields = [
            (field, sorted(value for value, _ in counts.most_common(_SUGGESTED_VALUES)))
            for field, counts in sorted(self._fields.items())
        ]
        return {"measures": measures, "fields": fields} | {
            name: sorted(pair for pair in counts.most_common(limits.get(name)) if pair[0])
            for name, counts in self._counts.items()
        }

    def hits(self, query: Query, retyped: dict[int, str]) -> Hits:
        """In order, with rows that lack the value last. `retyped` has text that awaits a build."""
        phrase = query.q.strip()
        hits = self._found(phrase, retyped) if phrase else whole(np.arange(len(self._rows)))
        hits = hits.take(self._allowed(query)[hits.rows])
        keys = self._column(query.sort)[hits.rows]
        return hits.take(np.argsort(-keys if query.descending else keys, kind="stable"))

    def _column(self, name: str) -> np.ndarray:
        if name in self._columns:
            return self._columns[name]
        if name.startswith(_FIELD):
            cells = self._cells(name.removeprefix(_FIELD))
            ranks = {cell: n for n, cell in enumerate(sorted({*cells} - {""}, key=_numbers_first))}
            return np.array([ranks.get(cell, math.nan) for cell in cells])
        if name not in self._measures:
            known = ", ".join(self._measures)
            raise UserError(f"No row has the measure {name!r} to sort by. They have: {known}.")
        return np.array([(row.measures or {}).get(name) for row in self._rows], float)

    def _cells(self, field: str) -> list[str]:
        if field not in self._fields:
            known = ", ".join(sorted(self._fields)) or "none"
            raise UserError(f"No row has the field {field!r}. They have: {known}.")
        return [str((row.metadata or {}).get(field, "")) for row in self._rows]

    def _found(self, phrase: str, retyped: dict[int, str]) -> Hits:
        """Part of an id or of a rejection counts only if no transcript has the phrase."""
        hits, part = self._index.find(phrase), phrase.casefold()
        typed = np.array([*retyped], int)[WordIndex(retyped.values()).find(phrase).rows]
        if not len(hits.rows) and not len(typed):
            named = {n for n, name in enumerate(self._names) if part in name}
            named |= {n for n, detail in self._details.items() if part in detail}
            return whole(np.array(sorted(named), int))
        exact = np.flatnonzero(self._columns["id"] == self._ranks["id"].get(part, -1))
        rows = np.union1d(exact, typed)
        others = whole(np.setdiff1d(rows, hits.rows) if len(rows) else rows)
        return Hits(*map(np.concatenate, zip(others, hits, strict=True)))

    def _allowed(self, query: Query) -> np.ndarray:
        allowed = np.ones(len(self._names), bool)
        for name in LABELS:
            if (name, value := getattr(query, name)) == ("status", "rejected"):
                allowed &= self._is_rejected
            elif value:
                allowed &= self._columns[name] == self._ranks[name].get(value, -1)
        if query.field:
            wanted, cells = query.value.strip().casefold(), self._cells(query.field)
            allowed &= [cell.casefold() == wanted if wanted else bool(cell) for cell in cells]
        for name in ("score", "duration"):
            if (least := getattr(query, f"min_{name}")) is not None:
                allowed &= self._columns[name] >= least
            if (most := getattr(query, f"max_{name}")) is not None:
                allowed &= self._columns[name] <= most
        return allowed


def _numbers_first(cell: str) -> tuple[float, str]:
    number = number_in(cell)
    return math.inf if math.isnan(number) else number, cell
