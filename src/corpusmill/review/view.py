"""What the page can ask and do, apart from HTTP."""

import math
import threading
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints
from corpusmill.formats.decision_file import read_decisions
from corpusmill.formats.decisions import FILE, Decision, audio_mark, problem_with
from corpusmill.formats.rejections import DROPPED
from corpusmill.normalize import written_words
from corpusmill.report.direction import direction_of
from corpusmill.report.figures.rejections import remedy_for
from corpusmill.report.rendering import render
from corpusmill.report.samples.excerpts import Excerpt, sound_of
from corpusmill.review.catalogue import Catalogue
from corpusmill.review.clips import in_context
from corpusmill.review.deciding import DecisionMatcher, RevisedRows
from corpusmill.review.listing import LABELS, Query
from corpusmill.review.rows import Row
from corpusmill.review.search import Hits

_PAGE_ROWS = 100
_CONTEXT_S = 3.0
_MAX_PLAYED_S = 120.0
_CONTEXT_CHARACTERS = 60
_LISTED_CHARACTERS = 300


class Review:
    """Follows the folder as builds, other windows and editors change it."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._matcher = DecisionMatcher(Catalogue(path))
        self._view: tuple[object, View] | None = None
        self.view()

    def view(self) -> "View":
        with self._lock:
            with suppress(FileNotFoundError):  # A build deletes a file before it writes it again.
                folder = self._matcher.catalogue.folder
                old, new = self._matcher.catalogue.stamp, folder.stamp()
                if new != old and (new.keys() >= old.keys() or not folder.trouble()):
                    self._matcher = DecisionMatcher(Catalogue(self.path))
            file = self.path / FILE
            state = self._matcher, file.read_bytes() if file.exists() else None
            if not self._view or self._view[0] != state:
                self._view = state, View(self._matcher, read_decisions(self.path))
            return self._view[1]


class View:
    """A catalogue with the decisions of the moment. Its answers are plain JSON."""

    def __init__(self, matcher: DecisionMatcher, decisions: list[Decision]) -> None:
        self.catalogue, self._matcher, self._decisions = matcher.catalogue, matcher, decisions
        self._revised = matcher.match(decisions)
        self._histories = {n: own for n, one in self._revised.items() if (own := one.histories[n])}

    def overview(self) -> dict[str, Any]:
        folder, choices = self.catalogue.folder, self.catalogue.listing.choices()
        return {"folder": str(folder.path), "trouble": folder.trouble(), "choices": choices}

    def hits(self, query: Query) -> tuple[Hits, Ints]:
        """And their positions, which a decision does not move, so that paging skips nothing."""
        hits = self.catalogue.listing.hits(query, self._retyped if query.q else {})
        chosen = np.full(len(self.catalogue.rows), query.decision in ("", "none"))
        for number, history in self._histories.items():
            chosen[number] = query.decision in ("", "any", history[-1].decision)
        positions = np.flatnonzero(chosen[hits.rows])
        return hits.take(positions), positions

    def page(self, query: Query) -> dict[str, Any]:
        hits, positions = self.hits(query)
        start = int(np.searchsorted(positions, query.after, "right"))
        shown = np.column_stack(
            [column[start : start + _PAGE_ROWS] for column in (*hits, positions)]
        )
        return {
            "total": len(positions),
            "more": start + _PAGE_ROWS < len(positions),
            "rows": [self.listed(n, a, b) | {"position": at} for n, a, b, at in shown.tolist()],
        }

    def listed(self, number: int, first: int = 0, end: int = 0) -> dict[str, Any]:
        row, history = self.catalogue.rows[number], self._histories.get(number)
        if end:
            before, hit, after = in_context(self.catalogue.passage(number, end), first, end)
            parts = [_end_of(before), hit, _start_of(after, _CONTEXT_CHARACTERS)]
        else:
            text = self._text(number) or (row.rejection.detail if row.rejection else row.text)
            parts = [_start_of(text, _LISTED_CHARACTERS), "", ""]
        numbers = {"score": row.score, "duration": row.end_s - row.start_s}
        return {
            **{name: getattr(row, name) for name in ("name", *LABELS)},
            **{name: None if math.isnan(value) else value for name, value in numbers.items()},
            "measures": row.measures or {},
            "metadata": row.metadata or {},
            "key": self.catalogue.key(number),
            "parts": parts,
            "direction": direction_of(row.text[: 4 * _LISTED_CHARACTERS] or parts[0]),
            "words": [first, end],
            "decision": history[-1].decision if history else None,
        }

    def detail(self, number: int) -> dict[str, Any]:
        row, player, problem = self.catalogue.rows[number], "", ""
        text = self._revision(number).text(number) if row.rejection else self._text(number)
        try:
            player = self._player(row)
        except UserError as error:
            problem = str(error)
        before, after = self.catalogue.neighbours(number)
        html = render(
            "review.html",
            row=row,
            player=player,
            problem=problem,
            remedy=remedy_for(row.status),
            text=text,
            before=_end_of(before),
            after=_start_of(after, _CONTEXT_CHARACTERS),
        )
        history = [*map(asdict, self._histories.get(number, []))]
        return {"html": html, "text": text, "direction": direction_of(text), "history": history}

    def new_decision(self, number: int, kind: str, new_text: str) -> Decision:
        """Or `UserError`, if the next build would not apply it."""
        row = self.catalogue.rows[number]
        _, start_s, end_s = self.catalogue.audio.of(row)
        if kind == "keep" and row.rejection and row.status != DROPPED:
            raise UserError("A rejected record cannot be kept. Retype it, or mend its files.")
        given = self.catalogue.audio.given(row)
        decision = Decision(
            corpus=row.corpus,
            id=row.source_id,
            decision=kind,
            new_text=" ".join(written_words(new_text)),
            seconds=f"{start_s:.3f} to {end_s:.3f}",
            audio=audio_mark(given.utterance.clip),
            recording=given.recording,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            **self._revision(number).subject(number),
        )
        if problem := problem_with(decision):
            raise UserError(f"Not saved: {problem}.")
        revised = self._matcher.match([*self._decisions, decision]).get(number)
        if not revised or decision not in revised.histories[number]:
            raise UserError("Not saved: a build could not tell which words it is about.")
        return decision

    def check_undo(self, undone: Decision) -> None:
        """Raise `UserError` if the next build would then pass over another decision."""
        rest = self._matcher.match([one for one in self._decisions if one != undone])
        for number, history in self._histories.items():
            if rest.get(number) is not self._revised[number]:
                still = {undone, *(rest[number].applied if number in rest else ())}
                if lost := next((one for one in history if one not in still), None):
                    raise UserError(f"Undo the later {lost.decision} of {lost.id} first.")

    @cached_property
    def _retyped(self) -> dict[int, str]:
        typed = (n for n, own in self._histories.items() if any(one.new_text for one in own))
        return {n: text for n in typed if (text := self._text(n)) != self.catalogue.rows[n].text}

    def _revision(self, number: int) -> RevisedRows:
        return self._revised.get(number) or self._matcher.undecided(number)

    def _text(self, number: int) -> str:
        """As the next build will have it, even if retyping that was built has been undone."""
        row = self.catalogue.rows[number]
        given = self.catalogue.shards[row.corpus].given(row.utterance)
        has_decisions = number in self._revised or (given and given.decisions)
        return self._revision(number).text(number) if has_decisions else row.text

    def _player(self, row: Row) -> str:
        track, start_s, end_s = self.catalogue.audio.of(row)
        last_s = min(end_s + _CONTEXT_S, start_s + _MAX_PLAYED_S)
        sound = sound_of(track, start_s - _CONTEXT_S, last_s)
        words = [word for word in self.catalogue.words(row) if word.start <= last_s]
        facts = row.name, row.speaker, start_s, end_s, sound, words
        excerpt = Excerpt(*facts, None if row.rejection else row.score, row.status == "suspect")
        return render("excerpt.html", **vars(excerpt))


def _start_of(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rsplit(' ', 1)[0]} …"


def _end_of(text: str) -> str:
    if len(text) <= _CONTEXT_CHARACTERS:
        return text
    return f"… {text[-_CONTEXT_CHARACTERS:].split(' ', 1)[-1]}"
