"""From where the HMM changes state to where a listener would put a word's edges."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from corpusmill.speech.align.hmm.arrays import Floats, Ints, percentiles, sliding
from corpusmill.speech.align.hmm.decoding.graph import MIN_PAUSE_FRAMES, Words, min_frames

_MAX_TAIL_FRAMES, _LOOK_AHEAD_FRAMES = 20, 10
# Levels on a scale from the noise floor, at 0, to the loudness of the words, at 1.
_AUDIBLE, _FALL, _RISE = 0.4, 0.03, 0.1


class BoundaryOffsets(NamedTuple):
    """How many frames later than the aligner a person puts each kind of edge."""

    before_word: int = 0
    between_words: int = 0
    after_word: int = 0


def edge_kinds(spans: Ints, frames: int) -> Ints:
    """Which field of `BoundaryOffsets` applies to the start and the end of words that take time."""
    pauses = np.diff(np.r_[0, spans.ravel(), frames])[::2] >= MIN_PAUSE_FRAMES
    return np.c_[1 - pauses[:-1], 1 + pauses[1:]]


def settle_edges(spans: Ints, words: Words, loudness: Floats, offsets: BoundaryOffsets) -> Ints:
    """Words that take no time get the span (0, 0), which leaves them at the end of the last."""
    sounded = np.flatnonzero(spans[:, 1] > spans[:, 0])
    settled, edges = np.zeros_like(spans), spans[sounded]
    if not len(sounded):
        return settled
    kinds = edge_kinds(edges, len(loudness))
    needed = np.array([min_frames([words[number]]) for number in sounded.tolist()])
    # A frame's window reaches into the next, so a word beside a pause sounds a frame too long.
    edges += (1 - kinds) * (np.diff(edges) >= needed[:, None] + 2)
    # A pause keeps its least length, but one at the very end may go.
    limits = np.append(edges[1:, 0] - MIN_PAUSE_FRAMES, len(loudness))
    level = _between_room_and_words(loudness, edges)
    for number in np.flatnonzero(kinds[:, 1] == 2):
        edges[number, 1] += _tail(level[edges[number, 1] - 1 : limits[number]])
    shifted = (edges + np.array(offsets)[kinds]).clip(0, len(loudness))
    settled[sounded] = np.minimum.accumulate(shifted.ravel()[::-1])[::-1].reshape(-1, 2)
    return settled


def _between_room_and_words(loudness: Floats, spans: Ints) -> Floats:
    level = sliding(uniform_filter1d, loudness, 1)
    (room,) = percentiles(level, 3)
    (words,) = percentiles(np.concatenate([level[start:end] for start, end in spans]), 90)
    return (level - room) / max(words - room, 1e-3)


def _tail(level: Floats) -> int:
    """How many frames of reverberation follow a word.

    `level` starts at the word's last frame.
    """
    for frame in range(1, min(len(level), _MAX_TAIL_FRAMES + 1)):
        is_falling = level[frame] - level[frame : frame + _LOOK_AHEAD_FRAMES].min() > _FALL
        is_new_sound = level[frame] > level[:frame].min() + _RISE
        if level[frame] < _AUDIBLE or not is_falling or is_new_sound:
            return frame - 1
    return max(0, min(len(level) - 1, _MAX_TAIL_FRAMES))
