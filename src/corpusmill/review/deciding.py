"""Finding the rows that decisions are about, by the build's own pairing and revision of text."""

from collections import defaultdict
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

from corpusmill.corpora.decisions.pairing import corpora_of, places_of
from corpusmill.corpora.decisions.revision import Edit, Revision, Span, followed, words_in
from corpusmill.errors import UserError
from corpusmill.formats.decisions import Decision, letters_of, occurrences, text_mark
from corpusmill.formats.transcripts import GivenUtterance
from corpusmill.records import Utterance
from corpusmill.review.catalogue import Catalogue
from corpusmill.review.rows import Row, names_in

Numbers = tuple[int, ...]
"""Of one utterance's rows, in the order in which they are said."""
Placed = tuple[tuple[Decision, Decision], ...]
"""Each decision as it applies to one utterance, and as it stands in the file."""


class RevisedRows:
    """One utterance's rows, which show the text that was built, with the present decisions."""

    def __init__(self, given: GivenUtterance | None, rows: dict[int, Row], placed: Placed) -> None:
        decisions, in_file = [part for part, _ in placed], dict(placed)
        anchors = given.anchors if given else {}
        built = Revision(given.utterance.text, given.decisions, anchors) if given else Revision("")
        in_documents = [one for one in (given.decisions if given else ()) if not one.corpus]
        self._rows = rows
        self._now = Revision(built.versions[0], (*in_documents, *decisions), anchors)
        texts = [row.text or built.text for row in rows.values()]
        edges = accumulate(map(len, map(letters_of, texts)), initial=0)
        self._spans = dict(zip(rows, pairwise(edges), strict=True))
        # An unfinished build may have resolved later decisions, or even another transcript.
        mark = text_mark("".join(texts))
        versions = [version for version, one in enumerate(built.marks) if one == mark]
        self._is_known, self._shown = bool(versions), built.edits[: max(versions, default=0)]
        self.applied = {in_file.get(one, one) for one, *_ in self._now.applied}
        self.histories: dict[int, list[Decision]] = {number: [] for number in rows}
        for decision, version, span in (one for one in self._now.applied if one[0].corpus):
            (start, end), _ = _carried(span, self._now.edits[:version], self._shown)
            for number, (first, last) in self._spans.items():
                # Words that were deleted belong to the rows on both sides of their place.
                meets = (first < end and start < last) or first <= start == end <= last
                if not decision.place or (meets and self._is_known):
                    self.histories[number].append(in_file[decision])

    def text(self, number: int) -> str:
        """What the next build will make of the row's."""
        span, is_exact = _carried(self._spans[number], self._shown, self._now.edits)
        is_known = is_exact and self._is_known
        return words_in(self._now.text, span) if is_known else self._rows[number].text

    def subject(self, number: int) -> dict[str, Any]:
        """The columns that say which words a new decision is about, before any undone retyping."""
        edits = self._now.edits[: _shared(self._shown, self._now.edits)]
        span, is_exact = _carried(self._spans[number], self._shown, edits)
        text = self._now.versions[len(edits)]
        if self._is_known and not self._rows[number].segment:
            return {"text": text}
        if not (self._is_known and is_exact and (words := words_in(text, span))):
            raise UserError("Not saved: the text has changed since this row was cut. Build first.")
        starts = occurrences(words, text)
        place = f"{starts.index(span[0]) + 1} of {len(starts)}"
        return {"text": words, "place": place, "transcript": text_mark(text)}


class DecisionMatcher:
    """It remembers each utterance's result, so that one more decision costs little."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self._rows = catalogue, catalogue.rows
        self._given, self._revised = cache(self._find_given), cache(self._revise)
        self._usable = cache(self._find_usable)
        self._numbers: dict[int, Numbers] = {}
        """The rows of each utterance that `_usable` holds, by its identity."""

    def match(self, decisions: list[Decision]) -> dict[int, RevisedRows]:
        """For each row of an utterance that has decisions."""
        paired = defaultdict(list)
        for decision in decisions:
            named = self._named.get((decision.corpus, decision.id))
            if decision.drops_by_id and named and not self._usable(decision.corpus, decision.id):
                paired[named[-1]].append((decision, decision))
            for corpus in corpora_of(decision, self.catalogue.shards, self._usable):
                with suppress(UserError):
                    for found, part in places_of(decision, partial(self._usable, corpus)):
                        paired[self._numbers[id(found)]].append((part, decision))
        revised = (self._revised(numbers, tuple(own)) for numbers, own in paired.items())
        return {number: one for one in revised for number in one.histories}

    def undecided(self, number: int) -> RevisedRows:
        named = self._named[self._rows[number].corpus, self._rows[number].source_id]
        return self._revised(next(own for own in named if number in own), ())

    @cached_property
    def _named(self) -> dict[tuple[str, str], list[Numbers]]:
        """The utterances that go by each name in each corpus."""
        utterances, named = defaultdict(list), defaultdict(list)
        for number, row in enumerate(self._rows):
            utterances[row.corpus, row.utterance or number].append(number)
        for numbers in utterances.values():
            numbers.sort(key=lambda number: self._rows[number].start_s)
            row = self._rows[numbers[0]]
            _, line = self.catalogue.shards[row.corpus].lines.get(row.utterance, (None, None))
            for name in set(names_in(line)[1:]) if line else [row.source_id]:
                named[row.corpus, name].append(tuple(numbers))
        return named

    def _find_usable(self, corpus: str, name: str) -> list[Utterance]:
        named = self._named.get((corpus, name), [])
        found = {own: one.as_scanned for own in named if (one := self._given(own[0]))}
        self._numbers |= {id(utterance): own for own, utterance in found.items()}
        return [*found.values()]

    def _find_given(self, number: int) -> GivenUtterance | None:
        with suppress(UserError):
            return self.catalogue.audio.given(self._rows[number])
        return None

    def _revise(self, numbers: Numbers, placed: Placed) -> RevisedRows:
        return RevisedRows(self._given(numbers[0]), {n: self._rows[n] for n in numbers}, placed)


def _shared(edits: list[Edit], others: list[Edit]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(edits, others, strict=False)) if a != b)
    return next(differing, min(len(edits), len(others)))


def _carried(span: Span, old: list[Edit], new: list[Edit]) -> tuple[Span, bool]:
    """From the text after the `old` edits to that after the `new`, as `followed` gives it."""
    shared = _shared(old, new)
    undone = [Edit(e.start, e.start + e.length, e.end - e.start) for e in reversed(old[shared:])]
    return followed(span, undone + new[shared:])
