"""Following a decision on untranscribed audio when annotations divide its recording anew."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from rapidfuzz.distance import Indel

from corpusmill.corpora.matching import spelling
from corpusmill.errors import UserError
from corpusmill.formats.decisions import Decision
from corpusmill.records import Clip, Utterance

_SLACK_S = 0.5  # A segment has some silence at each end.
_EDGE_LETTERS = 12
_LEAST_LIKENESS, _LEAST_LEAD = 0.6, 0.1


def moved(decision: Decision, recorded: list[Utterance]) -> Iterator[tuple[Utterance, Decision]]:
    """Each untranscribed utterance at its `seconds`, with as much of it as is about that one.

    Raises `UserError` if its words cannot be divided.
    """
    if not (span := decision.span):
        return
    met = [u for u in recorded if _overlap_s(span, u.clip) > 0]
    for gap in (u for u in met if u.lacks_text):
        enough_s = min(_SLACK_S, (span[1] - span[0]) / 2, gap.clip.expected_s / 2)
        if _overlap_s(span, gap.clip) >= enough_s:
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
    vouched = typed if decision.new_text else read if decision.decision == "keep" else ""
    if vouched is None:
        raise UserError("a new annotation cuts it, and has other words at that place")
    read = read or ""
    if decision.new_text:
        return replace(part, text=read or typed, new_text=typed) if typed else None
    if decision.decision == "keep":
        return replace(part, text=read) if read else None
    if is_all or not decision.text:
        return replace(part, decision="drop", text=read, place="")
    return replace(part, text=read or decision.text)


def _inside(
    text: str, span: tuple[float, float], clip: Clip, annotated: list[Utterance]
) -> str | None:
    """The words between those of the clip's neighbours. None if that cannot be told."""
    words, length_s = text.split(), span[1] - span[0]
    ours = [*map(spelling, words)]
    before = [u for u in annotated if u.clip.offset_s < clip.offset_s]
    after = [u for u in annotated if u.clip.offset_s >= clip.offset_s]
    head: int | None = 0
    tail: int | None = 0
    if (lost_s := clip.offset_s - span[0]) > _SLACK_S:
        last = max(before, key=lambda u: _end_s(u.clip), default=None)
        head = _cut(ours, _letters(last), lost_s / length_s)
    if (lost_s := span[1] - _end_s(clip)) > _SLACK_S:
        first = min(after, key=lambda u: u.clip.offset_s, default=None)
        tail = _cut([word[::-1] for word in ours[::-1]], _letters(first)[::-1], lost_s / length_s)
    return None if head is None or tail is None else " ".join(words[head : len(words) - tail])


def _cut(words: list[str], phrase: str, share: float) -> int | None:
    """How many words reach to the phrase's end, which comes at about that share of their time.

    The phrase may be spelled otherwise, and may start before them.
    """
    letters, scores = "".join(words), {}
    for number, end in enumerate(accumulate(map(len, words)), 1):
        size = min(end, len(phrase), _EDGE_LETTERS)
        likeness = size and Indel.normalized_similarity(letters[end - size : end], phrase[-size:])
        if likeness >= _LEAST_LIKENESS:
            scores[number] = likeness - abs(end / len(letters) - share)
    best = max(scores, key=scores.__getitem__, default=None)
    rivals = (
        n for n in scores if best and abs(n - best) > 1 and scores[n] > scores[best] - _LEAST_LEAD
    )
    return None if any(rivals) else best


def _letters(utterance: Utterance | None) -> str:
    return "".join(map(spelling, utterance.text.split())) if utterance else ""


def _overlap_s(span: tuple[float, float], clip: Clip) -> float:
    return min(span[1], _end_s(clip)) - max(span[0], clip.offset_s)


def _end_s(clip: Clip) -> float:
    return clip.offset_s + clip.expected_s
