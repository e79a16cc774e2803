"""Making an utterance's corrections agree with each other and with its clip."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from corpusmill.formats.audio.decoding import probe_audio
from corpusmill.records import Clip, Correction, Utterance
from corpusmill.workflow.planning.cache import ScanCache

_MARGIN_S = 0.05
_SLACK_S = 0.001  # ELAN rounds times to this.


def merged(corrections: Iterable[Correction]) -> list[Correction]:
    """Earlier ones outrank later ones, which are cut to fit between them, or dropped."""
    kept: list[Correction] = []
    for one in corrections:
        place = bisect_left(kept, one.word, key=attrgetter("word"))
        following = kept[place : place + 1]
        if not following or following[0].word != one.word:
            start_s = kept[place - 1].end_s if place else 0.0
            kept[place:place] = _within(
                one, start_s, following[0].start_s if following else one.end_s
            )
    return kept


def in_clip(corrections: list[Correction], clip: Clip) -> tuple[Correction, ...]:
    """From times in the audio file to what is left of them in the clip."""
    end_s = clip.offset_s + clip.expected_s if clip.duration_s or not clip.is_command else 1e9
    inside = (part for one in corrections for part in _within(one, clip.offset_s, end_s))
    return tuple(_shifted(one, -clip.offset_s) for one in inside)


def widened(utterance: Utterance, corrections: list[Correction], cache: ScanCache) -> Clip:
    """Its clip, grown to hold its corrections if it can be."""
    clip, first_s, last_s = utterance.clip, corrections[0].start_s, corrections[-1].end_s
    if clip.is_command or clip.speed != 1 or utterance.token_alignment:
        return clip
    start_s, end_s = clip.offset_s, clip.offset_s + clip.expected_s
    is_whole = clip.duration_s is None
    if first_s < start_s - _SLACK_S:
        start_s = round(max(0.0, first_s - _MARGIN_S), 9)
    if not is_whole and last_s > end_s + _SLACK_S:
        length_s = cache.fact("length", clip.path, _length_s)
        end_s = min(last_s + _MARGIN_S, length_s)
        is_whole = end_s == length_s
    elif start_s == clip.offset_s:
        return clip
    duration_s = round(end_s - start_s, 9)
    return replace(
        clip,
        offset_s=start_s,
        expected_s=duration_s,
        duration_s=None if is_whole else duration_s,
        as_listed=(clip.offset_s, clip.duration_s),
    )


def _length_s(path: str) -> float:
    info = probe_audio(path)
    return info.samples / info.sample_rate


def _within(one: Correction, start_s: float, end_s: float) -> list[Correction]:
    """What is left of it between two times, if anything is."""
    start_s, end_s = max(start_s, one.start_s), min(end_s, one.end_s)
    phones, reached_s = [], start_s
    for label, first_s, last_s in one.phones:
        if max(first_s, reached_s) < min(last_s, end_s):
            phones.append((label, max(first_s, reached_s), reached_s := min(last_s, end_s)))
    return [Correction(one.word, start_s, end_s, tuple(phones))] if start_s < end_s else []


def _shifted(one: Correction, by_s: float) -> Correction:
    phones = tuple((label, round(a + by_s, 9), round(b + by_s, 9)) for label, a, b in one.phones)
    return Correction(one.word, round(one.start_s + by_s, 9), round(one.end_s + by_s, 9), phones)
