"""The paths that CTC and a transducer allow through a transcript."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel
from corpusmill.speech.align.pretrained.search import Moves, Scores

LogProbs = NDArray[np.float32]
StepScorer = Callable[[slice, slice], tuple[LogProbs, LogProbs]]
"""For some frames and transcript positions: the log probabilities of blank and the next token."""


class CtcLattice:
    """State 2i + 1 is token i, and the even states are the blanks around the tokens.

    `columns` gives each state's column of `log_probs`. The default band holds 8,192 tokens, or
    about 9 minutes of English letters.
    """

    max_move = 2

    def __init__(
        self, log_probs: NDArray[np.floating], columns: NDArray[np.int64], band: int = 16_384
    ) -> None:
        self.frames = len(log_probs)
        self.band = band
        self._log_probs = log_probs
        self._columns = columns
        tokens = columns[1::2]
        # The blank between two tokens may be skipped, unless they are the same.
        self._may_skip = np.zeros(len(columns), np.bool_)
        self._may_skip[3::2] = tokens[1:] != tokens[:-1]
        frames_to_next = np.append(2 - self._may_skip[3::2], 0)[: len(tokens)]
        after_token = frames_to_next[::-1].cumsum()[::-1]
        self.frames_needed = np.zeros(len(columns), np.int64)
        self.frames_needed[1::2] = after_token
        self.frames_needed[:-1:2] = after_token + 1

    def advance(self, scores: Scores, first_state: int, start: int, end: int) -> Moves:
        states = slice(first_state, first_state + len(scores))
        log_probs = self._log_probs[start:end].astype(np.float32)
        return _advance_ctc(scores, log_probs, self._columns[states], self._may_skip[states])


class TransducerLattice:
    """State u has emitted u tokens. Every frame emits one symbol: blank, or the next token.

    Each cell costs a run of the joiner, so the default band holds a budget of cells: the whole
    transcript for about three minutes of speech, and never less than a minute's worth.
    """

    max_move = 1
    _EXACT_CELLS = 4_000_000
    _MIN_BAND = 256

    def __init__(self, frames: int, tokens: int, scorer: StepScorer, band: int = 0) -> None:
        self.frames = frames
        self.band = band or max(self._MIN_BAND, self._EXACT_CELLS // max(frames, 1))
        self.frames_needed = np.arange(tokens, -1, -1)
        self._scorer = scorer

    def advance(self, scores: Scores, first_state: int, start: int, end: int) -> Moves:
        stay, emit = self._scorer(slice(start, end), slice(first_state, first_state + len(scores)))
        moves = np.zeros(stay.shape, np.uint8)
        for frame in range(end - start):
            arriving = scores[:-1] + emit[frame, :-1]
            scores += stay[frame]
            moves[frame, 1:] = arriving > scores[1:]
            np.maximum(scores[1:], arriving, out=scores[1:])
        return moves


@kernel
def _advance_ctc(
    scores: Scores, log_probs: LogProbs, columns: NDArray[np.int64], may_skip: NDArray[np.bool_]
) -> Moves:
    moves = np.empty((len(log_probs), len(scores)), np.uint8)
    for frame in range(len(log_probs)):
        one_back = two_back = -np.inf
        for state in range(len(scores)):
            staying = scores[state]
            skipping = two_back if may_skip[state] else -np.inf
            best = max(staying, one_back, skipping)
            moves[frame, state] = (best > staying) + (skipping > max(staying, one_back))
            scores[state] = best + log_probs[frame, columns[state]]
            two_back, one_back = one_back, staying
    return moves
