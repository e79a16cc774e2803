"""Times that a person has corrected. The search keeps to them, and the result has them exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from corpusmill.formats.alignments import Phone, Word
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.records import Correction
from corpusmill.speech.align.hmm.arrays import Ints, Reals, runs
from corpusmill.speech.align.hmm.decoding.graph import ANY_PHONE, Anchors, Words
from corpusmill.speech.align.hmm.decoding.stretches import Stretch
from corpusmill.speech.align.hmm.spelling.script import Term
from corpusmill.speech.align.hmm.spelling.speller import is_sounded
from corpusmill.speech.align.hmm.timings.between import moved


@dataclass(frozen=True)
class Pins:
    terms: list[Term]
    edges_s: Reals
    """Each term's start and end, or NaN where the aligner is free."""
    phones: dict[int, tuple[Phone, ...]]
    """Of the terms whose phones were corrected."""

    @classmethod
    def of(cls, corrections: Sequence[Correction], terms: list[Term]) -> Self:
        firsts = [number for number, term in enumerate(terms) if not term.continues] + [len(terms)]
        edges_s, phones = np.full((len(terms), 2), np.nan), {}
        for correction in corrections:
            first, end = firsts[correction.word : correction.word + 2]
            shares = _shared([Phone(*phone) for phone in correction.phones], terms[first:end])
            for number, share in enumerate(shares, first):
                phones[number] = share
                edges_s[number] = (share[0].start_s, share[-1].end_s) if share else np.nan
            edges_s[first, 0], edges_s[end - 1, 1] = correction.start_s, correction.end_s
        return cls(terms, edges_s, phones)

    def spans(self, found: Ints) -> Ints:
        """The frames of every term, given where it was found."""
        return np.rint(_through(self.edges_s / FRAME_SHIFT_S, found)).astype(np.int64)

    def frames(self, stretch: Stretch) -> Reals:
        """The edges of a stretch's terms, counted from its start."""
        return np.rint(self.edges_s[stretch.words] / FRAME_SHIFT_S) - stretch.start

    def anchors(self, stretch: Stretch, words: Words) -> Anchors | None:
        edges = self.frames(stretch).ravel()
        if not len(known := np.flatnonzero(~np.isnan(edges))):
            return None
        passed = np.searchsorted(edges[known], np.arange(stretch.end - stretch.start), "right")
        latest = np.append(known, len(edges))[passed]
        # A term that takes no time lies in the pause before the next that does.
        pauses = 2 * np.flatnonzero([*map(is_sounded, words), True])
        latest = np.maximum(latest, pauses[np.searchsorted(pauses, latest - 1)])
        return Anchors(np.append(0, known + 1)[passed], latest, self._phones_by_frame(stretch))

    def _phones_by_frame(self, stretch: Stretch) -> Ints:
        """Corrected phones constrain the path only if they are as many as the term's own."""
        numbers = np.full(stretch.end - stretch.start, ANY_PHONE)
        for term, phones in self.phones.items():
            variants = self.terms[term].variants
            is_inside = stretch.first_word <= term < stretch.end_word
            if is_inside and len(variants) == 1 and len(phones) == _count(self.terms[term]):
                for number, phone in enumerate(phones):
                    times = np.rint(np.array([phone.start_s, phone.end_s]) / FRAME_SHIFT_S)
                    numbers[slice(*(times.astype(int) - stretch.start).clip(0))] = number
        return numbers

    def applied(self, words: Sequence[Word]) -> list[Word]:
        found_s = np.array([(word.start_s, word.end_s) for word in words])
        edges_s = _through(self.edges_s, found_s).round(6).tolist()
        pinned = [moved(word, *edges) for word, edges in zip(words, edges_s, strict=True)]
        for number in np.flatnonzero(~np.isnan(self.edges_s).all(axis=1)).tolist():
            doubts = pinned[number].uncertainty_ms
            start_ms, end_ms = (np.isnan(self.edges_s[number]) * (doubts or 0)).tolist()
            pinned[number] = replace(
                pinned[number], corrected=True, uncertainty_ms=doubts and (start_ms, end_ms)
            )
        for number, phones in self.phones.items():
            pinned[number] = replace(pinned[number], phones=phones)
        return pinned


def _through(known: Reals, found: Reals | Ints) -> Reals:
    """The known edges, and between them the found ones, pressed together if they do not fit."""
    edges, old = known.flatten(), found.ravel()
    for first, end in runs(np.isnan(edges)):
        free = old[first:end].astype(float)
        low = edges[first - 1] if first else min(0, free[0])
        high = edges[end] if end < len(edges) else max(free[-1], low + FRAME_SHIFT_S)
        # Words that touched go on touching.
        if first % 2 == 0 < first and abs(old[first - 1] - low) <= FRAME_SHIFT_S:
            free[free == old[first - 1]] = low
        if end % 2 == 0 and end < len(edges) and abs(old[end] - high) <= FRAME_SHIFT_S:
            free[free == old[end]] = high
        free = np.maximum.accumulate(free)
        edges[first:end] = np.interp(free, [min(low, free[0]), max(high, free[-1])], [low, high])
    return edges.reshape(-1, 2)


def _shared(phones: list[Phone], terms: Sequence[Term]) -> list[tuple[Phone, ...]]:
    """A written word's phones, divided among its terms in proportion to their own."""
    counts = np.cumsum([0, *(max(1, _count(term)) for term in terms)])
    cuts = (counts * len(phones) // counts[-1]).tolist() if phones else []
    return [tuple(phones[first:end]) for first, end in pairwise(cuts)]


def _count(term: Term) -> int:
    return sum(bool(unit.label) for unit in term.variants[0])
