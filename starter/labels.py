"""Speech with one of the starter's classes at each frame."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corpusmill.speech.align.hmm.acoustics.phonetics import CLASSES, QUIET
from corpusmill.speech.align.hmm.arrays import Floats, Ints

UNLABELLED = -100
"""PyTorch's losses ignore frames with this label."""


class Labelled(NamedTuple):
    fbanks: list[Floats]
    """As it was recorded, and then in any other rooms."""
    labels: Ints


def frame_labels(frames: int, phones: Iterable[tuple[int, int, Sequence[str]]]) -> Ints:
    """From each phone's first frame, its end, and the one sound or the three that it goes through.

    A phone with no sounds is left unlabelled.
    """
    labels = np.full(frames, QUIET)
    for start, end, sounds in phones:
        if not sounds:
            labels[start:end] = UNLABELLED
            continue
        classes = [CLASSES.index(f"{sounds[third % len(sounds)]}_{third}") for third in range(3)]
        length = len(labels[start:end])
        labels[start:end] = np.take(classes, (6 * np.arange(length) + 3) // max(1, 2 * length))
    return labels
