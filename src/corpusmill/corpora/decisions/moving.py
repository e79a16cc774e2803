"""Following a decision on untranscribed audio when annotations divide its recording anew."""

from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpora.matching import spelling
from corpusmill.formats.decisions import Decision
from corpusmill.records import Clip, Utterance

_SLACK_S = 0.5  # A segment has some silence at each end.
_SURE_WORDS = 2


def moved(decision: Decision, recorded: list[Utterance]) -> Iterator[tuple[Utterance, Decision]]:
    """Each untranscribed utterance at its `seconds`, with as much of it as is about that one."""
    if not (span := decision.span):
        return
    met = [u for u in recorded if _overlap_s(span, u.clip) > 0]
    for gap in (u for u in met if u.lacks_text):
        holds_it = _overlap_s(span, gap.clip) >= min(_SLACK_S, (span[1] - span[0]) / 2)
        if holds_it or _overlap_s(span, gap.clip) >= gap.clip.expected_s / 2:
            annotated = [u for u in met if not u.lacks_text and u.clip.path == gap.clip.path]
            if part := _part(decision, span, gap.clip, annotated):
                yield gap, part


def _part(
    decision: Decision, span: tuple[float, float], clip: Clip, annotated: list[Utterance]
) -> Decision | None:
    """A drop needs only its time. The words of a keep or a retype must be known too."""
    start_s, end_s = max(span[0], clip.offset_s), min(span[1], _end_s(clip))
    is_all = clip.expected_s - (end_s - start_s) < _SLACK_S / 2
    seconds, place = f"{start_s:.3f} to {end_s:.3f}", "" if is_all else "1 of 1"
    part = replace(decision, seconds=seconds, place=place, transcript="")
    read, typed = (_inside(t, span, clip, annotated) for t in (decision.text, decision.new_text))
    if decision.new_text:
        return replace(part, text=read or typed, new_text=typed) if typed else None
    if decision.decision == "keep":
        return replace(part, text=read) if read else None
    if is_all or not decision.text:
        return replace(part, decision="drop", text=read, place="")
    return replace(part, text=read or decision.text)


def _inside(text: str, span: tuple[float, float], clip: Clip, annotated: list[Utterance]) -> str:
    """The words between those of the clip's neighbours. Empty if that cannot be told."""
    words = text.split()
    before = [u for u in annotated if u.clip.offset_s < clip.offset_s]
    after = [u for u in annotated if u.clip.offset_s >= clip.offset_s]
    if clip.offset_s - span[0] > _SLACK_S:
        last = max(before, key=lambda u: _end_s(u.clip), default=None)
        words = _after(words, last.text.split()) if last else []
    if span[1] - _end_s(clip) > _SLACK_S:
        first = min(after, key=lambda u: u.clip.offset_s, default=None)
        words = _after(words[::-1], first.text.split()[::-1])[::-1] if first else []
    return " ".join(words)


def _after(words: list[str], phrase: list[str]) -> list[str]:
    """What follows the phrase. Only its end must match, as its start may be cut off or retyped."""
    ours, theirs = [*map(spelling, words)], [*map(spelling, phrase)]
    ends = [*range(1, len(ours) + 1)]
    for length, word in enumerate(reversed(theirs), 1):
        ends = [end for end in ends if end < length or ours[end - length] == word]
        if len(ends) == 1 and length >= min(_SURE_WORDS, len(theirs)):
            return words[ends[0] :]
    return []


def _overlap_s(span: tuple[float, float], clip: Clip) -> float:
    return min(span[1], _end_s(clip)) - max(span[0], clip.offset_s)


def _end_s(clip: Clip) -> float:
    return clip.offset_s + clip.expected_s
