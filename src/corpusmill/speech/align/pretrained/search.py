"""Viterbi search through a left-to-right lattice, in time and memory linear in its length.

The search is exact while all states fit in the lattice's band. Beyond that, the band follows the
best state, so a long recording costs frames x band rather than frames x states.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Moves = NDArray[np.uint8]

_BLOCK_FRAMES = 256
_MAX_KEPT_MOVES = 64_000_000


class SearchLattice(Protocol):
    """Paths start in state 0, and move on by at most `max_move` states at each frame."""

    frames: int
    band: int
    max_move: int
    frames_needed: NDArray[np.int64]
    """For each state, the fewest further frames in which a path can finish. It never rises."""

    def advance(self, scores: Scores, first_state: int, start: int, end: int) -> Moves:
        """Carry `scores`, those of the states from `first_state`, over frames `start` to `end`.

        `scores` changes in place. The result is the best move into each state at each frame.
        """


@dataclass(frozen=True, slots=True)
class _Block:
    start: int
    end: int
    first_state: int
    opening_scores: Scores
    moves: Moves | None
    """None once too many are held. The way back computes the few that it needs again."""


def best_path(lattice: SearchLattice) -> NDArray[np.int64]:
    """The state after each frame. The lattice must have at least `frames_needed[0]` frames."""
    # A block is short enough that the best path cannot run out of the band within it.
    step = max(1, min(_BLOCK_FRAMES, lattice.band // (2 * lattice.max_move)))
    blocks = []
    first_state, scores, held = 0, np.zeros(1), 0
    for start in range(0, lattice.frames, step):
        end = min(start + step, lattice.frames)
        first_state, opening = _move_band(lattice, first_state, scores, start, end)
        scores = opening.copy()
        moves = lattice.advance(scores, first_state, start, end)
        held += moves.size
        kept = moves if held <= _MAX_KEPT_MOVES else None
        blocks.append(_Block(start, end, first_state, opening, kept))
    first_state, scores = _viable(lattice, first_state, scores, lattice.frames)
    return _trace_back(lattice, blocks, first_state + int(scores.argmax()))


def _viable(
    lattice: SearchLattice, first_state: int, scores: Scores, frame: int
) -> tuple[int, Scores]:
    """Drop the states from which the end can no longer be reached."""
    needed = lattice.frames_needed[first_state : first_state + len(scores)]
    late = int(np.count_nonzero(needed > lattice.frames - frame))
    return first_state + late, scores[late:]


def _move_band(
    lattice: SearchLattice, first_state: int, scores: Scores, start: int, end: int
) -> tuple[int, Scores]:
    """The states to search from frame `start` to `end`: the first, and the scores of all."""
    states = len(lattice.frames_needed)
    first_state, scores = _viable(lattice, first_state, scores, start)
    best = first_state + int(scores.argmax())
    low = max(first_state, min(best - lattice.band // 3, states - lattice.band))
    scores = scores[low - first_state :]
    width = min(lattice.band, states - low, len(scores) + lattice.max_move * (end - start))
    return low, np.pad(scores, (0, width - len(scores)), constant_values=-np.inf)


def _trace_back(lattice: SearchLattice, blocks: list[_Block], state: int) -> NDArray[np.int64]:
    path = np.empty(lattice.frames, np.int64)
    for block in reversed(blocks):
        low, moves = block.first_state, block.moves
        if moves is None:
            low = max(low, state - lattice.max_move * (block.end - block.start))
            opening = block.opening_scores[low - block.first_state : state - block.first_state + 1]
            moves = lattice.advance(opening.copy(), low, block.start, block.end)
        for frame in reversed(range(block.start, block.end)):
            path[frame] = state
            state -= int(moves[frame - block.start, state - low])
    return path
