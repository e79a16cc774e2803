"""Estimating the boundary offsets from a person's corrections."""

from collections.abc import Iterator, Sequence

import numpy as np

from corpusmill.speech.align.hmm.acoustics.model import AcousticModel
from corpusmill.speech.align.hmm.arrays import Ints
from corpusmill.speech.align.hmm.decoding.decode import place_words
from corpusmill.speech.align.hmm.timings.edges import BoundaryOffsets, edge_kinds
from corpusmill.speech.align.hmm.utterance import PreparedUtterance

_MIN_EDGES = 10  # With fewer edges of a kind, its offset stays zero.
_MAX_SHIFT_FRAMES = 15


def estimate_offsets(
    model: AcousticModel, utterances: Sequence[PreparedUtterance]
) -> BoundaryOffsets:
    """The median of how far each kind of edge was moved.

    An edge that was left alone beside corrected ones counts as right, so correcting a few
    gross errors moves nothing.
    """
    found = [pair for utterance in utterances for pair in _shifts(model, utterance)]
    kinds, shifts = np.hstack([np.zeros((2, 0), np.int64), *found])
    by_kind = (shifts[kinds == kind] for kind in range(len(BoundaryOffsets._fields)))
    medians = (np.median(moves) if len(moves) >= _MIN_EDGES else 0 for moves in by_kind)
    return BoundaryOffsets(*map(int, np.clip([*medians], -_MAX_SHIFT_FRAMES, _MAX_SHIFT_FRAMES)))


def _shifts(model: AcousticModel, utterance: PreparedUtterance) -> Iterator[Ints]:
    """For each stretch with a correction, a row of its edges' kinds and a row of their shifts."""
    if not utterance.pins:
        return
    for stretch in filter(utterance.fits, utterance.stretches(model)):
        pinned = utterance.pins.frames(stretch)
        if not np.isnan(pinned).all():
            frames = utterance.audio.frames(stretch.frames)
            words = utterance.words[stretch.words]
            placed = place_words(model, words, frames, model.score(frames), BoundaryOffsets())
            spans = placed.graph.spans(placed.states)
            sounded = spans[:, 1] > spans[:, 0]
            shifts = np.nan_to_num(pinned - spans)[sounded].astype(np.int64)
            yield np.array([edge_kinds(spans[sounded], len(frames)).ravel(), shifts.ravel()])
