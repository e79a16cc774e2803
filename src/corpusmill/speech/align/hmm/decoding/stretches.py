"""Cutting a long recording at its pauses into stretches that are aligned like utterances."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.records import Heard
from corpusmill.speech.align.hmm.arrays import Flags, Ints, runs
from corpusmill.speech.align.hmm.decoding.islands import CoarseAlignment
from corpusmill.speech.align.hmm.features.normalization import LONG_FRAMES

_MARGIN_FRAMES = 30  # Of the pause on either side.
_MAX_WORDS_FRAMES = LONG_FRAMES - 2 * _MARGIN_FRAMES
_ALWAYS_CUT_FRAMES = 200
_MAX_ASIDE_FRAMES = 50
_MIN_UNHEARD_FRAMES = 100


class Stretch(NamedTuple):
    """Frames `start` up to `end`, which hold words `first_word` up to `end_word`."""

    start: int
    end: int
    first_word: int
    end_word: int
    found: bool = True
    """False for words that were not found. They get a few frames where they would have been."""

    @property
    def frames(self) -> slice:
        return slice(self.start, self.end)

    @property
    def words(self) -> slice:
        return slice(self.first_word, self.end_word)


def cut_stretches(coarse: CoarseAlignment, sounded: Flags, turns: list[int]) -> list[Stretch]:
    """Stretches in order, which hold every word and do not overlap. One starts at each of `turns`.

    Words that are not `sounded` go with the word before them or, at the start of a turn, after.
    """
    spans, found, frames = coarse.spans[sounded], coarse.found[sounded], len(coarse.aside)
    if not len(spans):
        return [Stretch(0, min(frames, LONG_FRAMES), 0, len(sounded))]
    _keep_clear(spans, found, frames)
    firsts = np.append(np.flatnonzero(sounded), len(sounded))
    turning, seams = np.searchsorted(firsts, turns), np.searchsorted(firsts, coarse.seams)
    firsts[turning[turning < len(spans)]] = np.array(turns, int)[turning < len(spans)]
    firsts[0] = 0
    talk = np.append(0, np.cumsum(coarse.aside))
    gaps, asides = spans[1:, 0] - spans[:-1, 1], talk[spans[1:, 0]] - talk[spans[:-1, 1]]
    breaks = np.diff(found) | (gaps >= _ALWAYS_CUT_FRAMES) | (asides > _MAX_ASIDE_FRAMES)
    cuts = np.r_[0, np.flatnonzero(breaks) + 1, turning, seams, len(spans)]
    edges = np.unique(cuts).astype(int).tolist()
    stretches = []
    for first, end in (group for run in pairwise(edges) for group in _split(spans, *run)):
        rows = _with_margins(spans, first, end, frames)
        stretches.append(Stretch(*rows, int(firsts[first]), int(firsts[end]), bool(found[first])))
    return _with_room(stretches, frames)


def keep_to_heard(coarse: CoarseAlignment, heard: Heard, lengths: list[int]) -> None:
    """Move each word to the side of a long pause on which a recogniser heard it.

    A short word that opens a sentence often fits the breath after the one before as well.
    """
    ends = np.cumsum(lengths)
    for (_, stop_s, said), (start_s, _, _) in pairwise(heard):
        stop, start = round(stop_s / FRAME_SHIFT_S), round(start_s / FRAME_SHIFT_S)
        if said is not None and start - stop >= _MIN_UNHEARD_FRAMES:
            first = np.searchsorted(ends, said, "right")
            coarse.spans[:first] = np.minimum(coarse.spans[:first], stop)
            coarse.spans[first:] = np.maximum(coarse.spans[first:], start)


def _keep_clear(spans: Ints, found: Flags, frames: int) -> None:
    """Move missing words into their pause, so that the words beside them keep their margins."""
    for first, end in runs(~found):
        start = spans[first - 1, 1] if first else 0
        stop = spans[end, 0] if end < len(spans) else frames
        room = min(2 * _MARGIN_FRAMES, (stop - start) // 2)
        spans[first:end] = spans[first:end].clip(start + room, stop - room)


def _with_margins(spans: Ints, first: int, end: int, frames: int) -> tuple[int, int]:
    """The frames of a run of words, with some of the pause on either side."""
    start, stop = spans[first, 0], spans[end - 1, 1]
    before = (spans[first - 1, 1] + start) // 2 if first else 0
    after = (stop + spans[end, 0]) // 2 if end < len(spans) else frames
    return int(max(before, start - _MARGIN_FRAMES)), int(min(after, stop + _MARGIN_FRAMES))


def _split(spans: Ints, first: int, end: int) -> Iterator[tuple[int, int]]:
    """Halve a run of words at a long pause near its middle, until each part is short enough."""
    start, stop = spans[first, 0], spans[end - 1, 1]
    if stop - start <= _MAX_WORDS_FRAMES or end - first == 1:
        yield first, end
        return
    ends, starts = spans[first : end - 1, 1], spans[first + 1 : end, 0]
    balance = np.sqrt((ends - start) * (stop - starts))
    cut = first + 1 + int(np.argmax((starts - ends + 1) * balance))
    yield from _split(spans, first, cut)
    yield from _split(spans, cut, end)


def _with_room(stretches: list[Stretch], frames: int) -> list[Stretch]:
    """Give each stretch a frame at least, taken from the one before it."""
    roomy: list[Stretch] = []
    for number, stretch in reversed(list(enumerate(stretches))):
        end = max(min(stretch.end, roomy[-1].start if roomy else frames), number + 1)
        roomy.append(stretch._replace(start=max(number, min(stretch.start, end - 1)), end=end))
    return roomy[::-1]
