"""Learning from corrections where a person likes words to start and end."""

from collections.abc import Iterator, Sequence

import numpy as np

from corpusmill.speech.align.hmm.acoustics.model import Acoustics
from corpusmill.speech.align.hmm.arrays import Ints
from corpusmill.speech.align.hmm.decoding.decode import place_words
from corpusmill.speech.align.hmm.recording import Recording
from corpusmill.speech.align.hmm.timings.edges import Habits, edge_kinds

_MIN_EDGES = 10  # Of one kind. Fewer show no habit.
_MAX_SHIFT_FRAMES = 15


def learn_habits(acoustics: Acoustics, recordings: Sequence[Recording]) -> Habits:
    """The median of how far each kind of edge was moved.

    An edge that was left alone beside corrected ones counts as right, so the mending of a few
    gross errors moves nothing.
    """
    found = [pair for recording in recordings for pair in _shifts(acoustics, recording)]
    kinds, shifts = np.hstack([np.zeros((2, 0), np.int64), *found])
    by_kind = (shifts[kinds == kind] for kind in range(len(Habits._fields)))
    medians = (np.median(moves) if len(moves) >= _MIN_EDGES else 0 for moves in by_kind)
    return Habits(*(int(np.clip(m, -_MAX_SHIFT_FRAMES, _MAX_SHIFT_FRAMES)) for m in medians))


def _shifts(acoustics: Acoustics, recording: Recording) -> Iterator[Ints]:
    """For each stretch with a correction, a row of its edges' kinds and a row of their shifts."""
    if not recording.pins:
        return
    for stretch in filter(recording.fits, recording.stretches(acoustics)):
        pinned = recording.pins.frames(stretch)
        if not np.isnan(pinned).all():
            frames = recording.audio.frames(stretch.frames)
            words = recording.words[stretch.words]
            placed = place_words(acoustics, words, frames, acoustics.score(frames), Habits())
            spans = placed.graph.spans(placed.states)
            sounded = spans[:, 1] > spans[:, 0]
            shifts = np.nan_to_num(pinned - spans)[sounded].astype(np.int64)
            yield np.array([edge_kinds(spans[sounded], len(frames)).ravel(), shifts.ravel()])
