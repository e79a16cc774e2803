"""What a search goes through: a graph's arcs, and the states that each frame may lie in."""

from typing import NamedTuple

import numpy as np

from corpusmill.speech.align.hmm.arrays import Ints, Reals


class Arcs(NamedTuple):
    """A graph whose states each emit one frame. Weights are probabilities."""

    first: Ints
    """The arcs into state s are first[s] up to first[s + 1]."""
    sources: Ints
    weights: Reals
    initial: Reals
    final: Reals


class Band(NamedTuple):
    """At frame t a path lies in states low[t] up to high[t]. Time and memory follow its area."""

    low: Ints
    high: Ints

    @classmethod
    def full(cls, frames: int, states: int) -> "Band":
        return cls(np.zeros(frames, np.int64), np.full(frames, states, np.int64))

    @property
    def offsets(self) -> Ints:
        """Where state 0 of each frame would lie in a flat array of the band's cells."""
        return np.cumsum(self.high - self.low) - self.high

    @property
    def area(self) -> int:
        return int((self.high - self.low).sum())
