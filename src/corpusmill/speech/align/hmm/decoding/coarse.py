"""The search behind `islands`: Viterbi over a text of which any part may be missing."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel
from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals

LOST, PAUSE = 0, 1
"""The two states before each piece of text, and their columns of the scores."""

_GAP = PAUSE + 1
_GETTING_LOST_NATS = 25.0  # An island must gain more than this, which chance seldom does.
_PAUSE_NATS = 2.0
_SKIP_NATS = 2.0
_LETTER_NATS = 0.5  # Gained with each letter, so that wrong text cannot fit by staying in one.


@dataclass(frozen=True)
class Text:
    """Pieces, which are mostly words. Each has `LOST`, `PAUSE` and then a state for each letter.

    A last piece with no letters stands for the end.
    """

    columns: Ints
    """The column of the scores that each state emits."""
    ties: Reals
    """For each piece, the further cost of an island that starts or ends just before it."""

    @classmethod
    def of(cls, pieces: list[Ints], ties: Reals) -> Self:
        gap = np.array([LOST, PAUSE])
        columns = np.concatenate([*(part for piece in pieces for part in (gap, piece)), gap])
        return cls(columns, np.append(ties, 0.0))

    @lazy
    def starts(self) -> Ints:
        """The first state of each piece."""
        return np.flatnonzero(self.columns == LOST)

    @lazy
    def pieces(self) -> Ints:
        """The piece that each state belongs to."""
        return np.cumsum(self.columns == LOST) - 1

    @lazy
    def letters_before(self) -> Ints:
        return np.cumsum(self.columns > PAUSE)

    def decoy(self, states: int) -> "Text":
        """A wrong text: this one backwards, repeated or cut to about `states` states."""
        pieces = [self.columns[start + _GAP : end][::-1] for start, end in pairwise(self.starts)]
        count = -(-states * len(pieces) // len(self.columns))
        return Text.of([pieces[-number % len(pieces)] for number in range(count)], np.zeros(count))

    def part(self, first: int, end: int) -> Self:
        states = slice(self.starts[first], self.starts[end] + _GAP)
        return type(self)(self.columns[states], self.ties[first : end + 1])


class Route(NamedTuple):
    states: Ints
    score: float


def coarse_path(text: Text, scores: Floats, omission: float, entries: Reals | None = None) -> Route:
    """The best state at each step, where leaving a letter out costs `omission`.

    The path goes from the text's start to its end or, given the score of starting at each piece,
    from anywhere to anywhere.
    """
    rows = np.full((2, len(text.columns)), -np.inf)
    rows[1, text.starts] = (
        -omission * text.letters_before[text.starts] if entries is None else entries
    )
    back = np.zeros((len(scores), len(text.columns)), np.int8)
    bounds = np.append(text.starts, len(text.columns))
    _viterbi(bounds, text.columns.astype(np.uint32), text.ties, scores, omission, rows, back)
    ends = rows[(len(scores) - 1) % 2]
    earliest = max(0, len(ends) - _GAP - 1) if entries is None else 0
    state = earliest + int(ends[earliest:].argmax())
    path = np.empty(len(scores), np.int64)
    for step in reversed(range(len(scores))):
        while back.item(step, state) < 0:
            state += back.item(step, state)
        path[step] = state
        state -= back.item(step, state)
    return Route(path, float(ends[path[-1]]))


@kernel
def _viterbi(
    bounds: Ints,
    columns: NDArray[np.uint32],
    ties: Reals,
    scores: Floats,
    omission: float,
    rows: Reals,
    back: NDArray[np.int8],
) -> None:
    """`back` counts the states since the step before or, if negative, within the same step."""
    for step in range(len(scores)):
        old, new = rows[1 - step % 2], rows[step % 2]
        for piece in range(len(bounds) - 1):
            lost, tie = bounds[piece], ties[piece]
            ended = old[lost - 1] if piece else -np.inf
            for state, cost in ((lost, _GETTING_LOST_NATS + tie), (lost + PAUSE, _PAUSE_NATS)):
                new[state] = max(old[state], ended - cost) + scores[step, columns[state]]
                back[step, state] = (state - lost + 1) * (ended - cost > old[state])
            size = lost - bounds[piece - 1]
            omitted = new[lost - size] - omission * (size - _GAP) if piece else -np.inf
            if omitted > new[lost]:
                new[lost], back[step, lost] = omitted, -size
            for state in range(lost + _GAP, bounds[piece + 1]):
                is_first = state == lost + _GAP
                best, move = old[state] - _LETTER_NATS, 0
                if old[state - 1] > best:
                    best, move = old[state - 1], 1
                leapt = old[state - 2] - (tie if is_first else _SKIP_NATS)
                if leapt > best:
                    best, move = leapt, 2
                if is_first and ended > best:
                    best, move = ended, 3
                new[state] = best + _LETTER_NATS + scores[step, columns[state]]
                back[step, state] = move
