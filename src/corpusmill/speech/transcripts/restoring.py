"""Keeping a person's decisions on recognised text when the model changes.

A decision names the words that were read, and a new model may hear others. So those words are put
back where they were in the audio, and the decision finds them as it did.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import attrgetter, itemgetter
from statistics import fmean
from typing import NamedTuple

from corpusmill.corpora.decisions.revision import Anchors
from corpusmill.formats.decisions import Decision, is_same_place, letters_of, occurrences
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.records import Clip, Heard
from corpusmill.speech.align.hmm.spelling.writing import is_unspaced

_Span = tuple[float, float]

_SLACK_S = 1.0  # A recogniser's times are rough.


@dataclass(eq=False)
class _Word:
    end_s: float
    text: str
    confidence: float = 1.0


class _Match(NamedTuple):
    words: list[_Word]
    skipped: int = 0
    """The letters of the first that come before it, in a script without spaces."""


def restored(
    found: Hypothesis, decisions: Sequence[Decision], clip: Clip
) -> tuple[Hypothesis, Anchors]:
    """With the words that were decided on, and where those of each segment now start."""
    words = [*map(_Word, found.ends_s, found.text.split(), found.confidences or ())]
    places = _first_at_each_place(decisions, clip)
    matches = {one: m for one, span in places.items() if (m := _match(one, span, words))}
    if lost := {one: span for one, span in places.items() if one not in matches}:
        words = _with_lost(words, lost, matches, places)
        text, confidences = " ".join(w.text for w in words), tuple(w.confidence for w in words)
        heard = _with_spans(found.heard, [*lost.values()])
        found = replace(found, text=text, confidences=confidences, fault=None, heard=heard)
    starts = dict(zip(words, accumulate((len(w.text) for w in words), initial=0), strict=False))
    return found, {one.seconds: starts[m.words[0]] + m.skipped for one, m in matches.items()}


def _first_at_each_place(decisions: Sequence[Decision], clip: Clip) -> dict[Decision, _Span]:
    """The later ones at a place were about the text as the first had left it."""
    firsts: dict[Decision, _Span] = {}
    for decision in decisions:
        span = decision.span_in(clip) if decision.text or decision.new_text else None
        if span and not any(is_same_place(span, other) for other in firsts.values()):
            firsts[decision] = span
    return firsts


def _match(decision: Decision, span: _Span, words: list[_Word]) -> _Match | None:
    """Its words near their time, with no other there that the person would have read too."""
    if not decision.place:
        is_same = decision.text in ("", " ".join(word.text for word in words))
        return _Match(words) if words and is_same else None
    first, end = (
        bisect_right(words, span[n] + (2 * n - 1) * _SLACK_S, key=attrgetter("end_s"))
        for n in (0, 1)
    )
    near, length = words[first:end], len(letters_of(decision.text))
    edges = [*accumulate((len(word.text) for word in near), initial=0)]
    inside = {w for w in near if span[0] + _SLACK_S / 2 < w.end_s < span[1] - _SLACK_S / 2}
    matches = []
    for start in occurrences(decision.text, "".join(word.text for word in near)):
        at = bisect_right(edges, start) - 1
        own = near[at : bisect_left(edges, start + length)]
        ends = (start, own[0]), (start + length, own[-1])
        if inside <= {*own} and all(n in edges or is_unspaced(word.text) for n, word in ends):
            matches.append(_Match(own, start - edges[at]))
    return min(matches, key=lambda m: abs(m.words[-1].end_s - fmean(span)), default=None)


def _with_lost(
    words: list[_Word],
    lost: dict[Decision, _Span],
    matches: dict[Decision, _Match],
    places: dict[Decision, _Span],
) -> list[_Word]:
    """Each lost decision's words take the place of those at its time, and become its match."""
    held = {word: fmean(places[one]) for one, match in matches.items() for word in match.words}
    spans = [span if one.place else (-1, math.inf) for one, span in lost.items()]
    kept = [w for w in words if w in held or not any(a < w.end_s <= b for a, b in spans)]
    timed = [*zip(accumulate((held.get(w, w.end_s) for w in kept), max), kept, strict=True)]
    for one, span in lost.items():
        matches[one] = _Match([_Word(span[1], text) for text in (one.text or one.new_text).split()])
        timed += ((fmean(span), word) for word in matches[one].words)
    return [word for _, word in sorted(timed, key=itemgetter(0))]


def _with_spans(heard: Heard, spans: list[_Span]) -> Heard:
    joined: list[_Span] = []
    for start_s, end_s in sorted([*(one[:2] for one in heard), *spans]):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end_s, joined[-1][1])
        else:
            joined.append((start_s, end_s))
    return tuple((*span, None) for span in joined)
