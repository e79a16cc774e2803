"""What lies between the spoken words: untranscribed sounds, and unspoken notes and labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from corpusmill.formats.alignments import Event, Phone, Segment, Word
from corpusmill.speech.align.hmm.arrays import Flags, runs

_MAX_GAP_FRAMES = 40  # Sounds nearer than this are one event.
_MIN_EVENT_FRAMES = 5
_MIN_SPEECH_SHARE = 0.3  # Of an event's sound. Music has stray frames that pass for speech.
_UNSPOKEN_S = 0.01
_BORROWED_S = 0.001  # An entry needs some length, even where there is no pause to give it.


def find_events(
    talk: Flags, noise: Flags, in_words: Flags, seconds: Callable[[int], float]
) -> tuple[Event, ...]:
    """From the frames outside words that hold speech, and those that hold other sounds."""
    sound = (talk | noise) & ~in_words
    joined = sound.copy()
    for start, end in runs(~sound):
        is_dip = start > 0 and end < len(sound) and end - start < _MAX_GAP_FRAMES
        joined[start:end] = is_dip and not in_words[start:end].any()
    return tuple(
        Event(
            "speech"
            if talk[start:end].sum() >= _MIN_SPEECH_SHARE * sound[start:end].sum()
            else "noise",
            seconds(start),
            seconds(end),
        )
        for start, end in runs(joined).tolist()
        if end - start >= _MIN_EVENT_FRAMES
    )


def fit_unspoken(words: Sequence[Word], segment: Segment, events: Sequence[Event]) -> list[Word]:
    """The segment's words, in which those that have no length yet are given some of their pause."""
    fitted = list(words[segment.first_word : segment.end_word])
    for first, end in runs(np.array([word.end_s <= word.start_s for word in fitted])).tolist():
        start_s, end_s = _make_room(fitted, first, end, segment)
        inside = [event for event in events if event.start_s < end_s and event.end_s > start_s]
        edges = _share(fitted[first:end], start_s, end_s, inside, is_opening=first == 0)
        for number, (left, right) in enumerate(edges, first):
            fitted[number] = replace(fitted[number], start_s=round(left, 6), end_s=round(right, 6))
    return fitted


def _make_room(words: list[Word], first: int, end: int, segment: Segment) -> tuple[float, float]:
    """The pause around a run of unspoken words. If there is none, a neighbour gives a little."""
    start_s = words[first - 1].end_s if first else segment.start_s
    end_s = words[end].start_s if end < len(words) else segment.end_s
    wanted_s = _BORROWED_S * (end - first)
    if end_s - start_s >= wanted_s or end - first == len(words):
        return start_s, end_s
    number = first - 1 if first else end
    word = words[number]
    loan_s = min(wanted_s, (word.end_s - word.start_s) / 2)
    if first:
        words[number] = moved(word, word.start_s, round(word.end_s - loan_s, 6))
        return words[number].end_s, end_s
    words[number] = moved(word, round(word.start_s + loan_s, 6), word.end_s)
    return start_s, words[number].start_s


def _share(
    words: Sequence[Word], start_s: float, end_s: float, events: Sequence[Event], is_opening: bool
) -> list[tuple[float, float]]:
    """Notes cover the pause's events. The rest lie beside the word that they are written with."""
    count, step_s = len(words), min(_UNSPOKEN_S, (end_s - start_s) / len(words))
    labels = [number for number, word in enumerate(words) if word.role == "label"]
    leading = np.arange(count) >= (0 if is_opening else min(labels, default=count))
    starts = np.where(leading, end_s - count * step_s, start_s) + step_s * np.arange(count)
    spans = np.c_[starts, starts + step_s]
    notes = [number for number, word in enumerate(words) if word.role == "note"]
    if notes and events:
        first, end = notes[0], notes[-1] + 1
        left = max(events[0].start_s, start_s + first * step_s)
        right = min(events[-1].end_s, end_s - (count - end) * step_s)
        if right - left > (end - first) * step_s:
            before, after = step_s * np.arange(-first, 0), step_s * np.arange(1, count - end + 1)
            edges = np.r_[left + before, np.linspace(left, right, end - first + 1), right + after]
            spans = np.c_[edges[:-1], edges[1:]]
    return [(left, right) for left, right in spans.tolist()]


def moved(word: Word, start_s: float, end_s: float) -> Word:
    """With its phones stretched to match."""

    def at(time_s: float) -> float:
        return round(float(np.interp(time_s, [word.start_s, word.end_s], [start_s, end_s])), 6)

    phones = tuple(Phone(p.phone, at(p.start_s), at(p.end_s)) for p in word.phones)
    return replace(word, start_s=start_s, end_s=end_s, phones=phones)
