"""Keeping a person's decisions on recognised text when the model changes.

A decision names the words that were read, and a new model may hear others. So those words are put
back where they were in the audio, and the decision finds them as it did.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corpusmill.corpora.decisions.revision import Anchors
from corpusmill.formats.decisions import Decision, letters_of, occurrences
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.records import Clip, Heard

_Span = tuple[float, float]
_Word = tuple[float, str, float]
"""Its end, its text and its confidence."""

_SLACK_S = 1.0  # A recogniser's times are rough.


def restored(
    found: Hypothesis, decisions: Sequence[Decision], clip: Clip
) -> tuple[Hypothesis, Anchors]:
    """With the words that were decided on, and where those of each segment now start."""
    words = [*zip(found.ends_s, found.text.split(), found.confidences or (), strict=True)]
    firsts = _first_at_each_place(decisions, clip)
    lost = [one for one, span in firsts.items() if not _is_there(one, span, words)]
    for decision in lost:
        (start_s, end_s), read = firsts[decision], (decision.text or decision.new_text).split()
        ends_s = np.linspace(start_s, end_s, len(read) + 2)[1:-1].tolist()
        own = [(time_s, word, 1.0) for time_s, word in zip(ends_s, read, strict=True)]
        words[_between(words, start_s, end_s) if decision.place else slice(None)] = own
    if lost:
        _, texts, confidences = zip(*words, strict=True)
        heard = _with_spans(found.heard, [firsts[one] for one in lost])
        found = replace(
            found, text=" ".join(texts), confidences=confidences, fault=None, heard=heard
        )
    anchors = {one.seconds: _start(one, span, words) for one, span in firsts.items() if one.place}
    return found, anchors


def _first_at_each_place(decisions: Sequence[Decision], clip: Clip) -> dict[Decision, _Span]:
    """The later ones at a place were about the text as the first had left it."""
    firsts: dict[Decision, _Span] = {}
    for decision in decisions:
        span = decision.span_in(clip) if decision.text or decision.new_text else None
        if span and not any(span[0] < end and start < span[1] for start, end in firsts.values()):
            firsts[decision] = span
    return firsts


def _between(words: list[_Word], start_s: float, end_s: float) -> slice:
    return slice(*(bisect_right(words, at_s, key=lambda w: w[0]) for at_s in (start_s, end_s)))


def _text(words: list[_Word]) -> str:
    return " ".join(text for _, text, _ in words)


def _is_there(decision: Decision, span: _Span, words: list[_Word]) -> bool:
    """With no further word inside the span, which the person would have read too."""
    if not decision.place:
        return bool(words) and decision.text in ("", _text(words))
    near = _text(words[_between(words, span[0] - _SLACK_S, span[1] + _SLACK_S)])
    inside = _text(words[_between(words, span[0] + _SLACK_S / 2, span[1] - _SLACK_S / 2)])
    return bool(occurrences(decision.text, near) and occurrences(inside, decision.text))


def _start(decision: Decision, span: _Span, words: list[_Word]) -> int:
    before = len(letters_of(_text(words[: _between(words, *span).start])))
    return min(occurrences(decision.text, _text(words)), key=lambda start: abs(start - before))


def _with_spans(heard: Heard, spans: list[_Span]) -> Heard:
    joined: list[_Span] = []
    for start_s, end_s in sorted([*(one[:2] for one in heard), *spans]):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end_s, joined[-1][1])
        else:
            joined.append((start_s, end_s))
    return tuple((*span, None) for span in joined)
