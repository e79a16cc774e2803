"""Cutting a long recording at its pauses into stretches that are aligned like utterances."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.speech.align.hmm.follow import Track
from corpusmill.speech.align.hmm.frontend import LONG_FRAMES
from corpusmill.speech.align.hmm.search import Ints

_MARGIN_FRAMES = 30  # Of the pause on either side.
_MAX_WORDS_FRAMES = LONG_FRAMES - 2 * _MARGIN_FRAMES
_ALWAYS_CUT_FRAMES = 200
_MAX_ASIDE_FRAMES = 50


class Stretch(NamedTuple):
    """Frames `start` up to `end`, which hold words `first_word` up to `end_word`."""

    start: int
    end: int
    first_word: int
    end_word: int
    found: bool = True
    """False for words that were not heard. They get a few frames where they would have been."""

    @property
    def frames(self) -> slice:
        return slice(self.start, self.end)

    @property
    def words(self) -> slice:
        return slice(self.first_word, self.end_word)


def cut_stretches(track: Track) -> list[Stretch]:
    """Stretches in order, which hold every word and do not overlap."""
    spans, frames = track.spans, len(track.aside)
    talk = np.append(0, np.cumsum(track.aside))
    gaps, asides = spans[1:, 0] - spans[:-1, 1], talk[spans[1:, 0]] - talk[spans[:-1, 1]]
    breaks = np.diff(track.found) | (gaps >= _ALWAYS_CUT_FRAMES) | (asides > _MAX_ASIDE_FRAMES)
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(spans)]
    stretches = []
    for first, end in (group for run in pairwise(edges) for group in _split(spans, *run)):
        start, stop = spans[first, 0], spans[end - 1, 1]
        before = (spans[first - 1, 1] + start) // 2 if first else 0
        after = (stop + spans[end, 0]) // 2 if end < len(spans) else frames
        start, stop = max(before, start - _MARGIN_FRAMES), min(after, stop + _MARGIN_FRAMES)
        stretches.append(Stretch(int(start), int(stop), first, end, bool(track.found[first])))
    return _with_room(stretches, frames)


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
