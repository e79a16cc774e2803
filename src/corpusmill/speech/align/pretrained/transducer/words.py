"""Word starts from a stateless transducer, by exact one-symbol-per-frame Viterbi search.

The predictor sees only the last few tokens, so its output depends on the position in the
transcript and not on the path. All paths through a cell can therefore be merged.
"""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.alignments import Tokens, Word
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.formats.rejections import RecordError
from corpusmill.speech.align.pretrained.lattices import TransducerLattice
from corpusmill.speech.align.pretrained.search import best_path
from corpusmill.speech.align.pretrained.spans import ScoredSpan, check_frames, words_from_starts
from corpusmill.speech.align.pretrained.spelling import TargetTokens
from corpusmill.speech.align.pretrained.windows import windows

Floats = NDArray[np.float32]

DEFAULT_MEL_BINS = 80
_PADDING = math.log(1e-10)  # As icefall pads its features.
_MIN_INPUT_FRAMES = 48  # Fewer may not survive the encoder's subsampling.
_PROBE_FRAMES = 192  # A multiple of every usual subsampling factor.
_LOGITS_AT_ONCE = 2**20
_LOG_FLOOR = -1e4


class Network(Protocol):
    """A transducer's three parts, for one utterance."""

    mel_bins: int
    context_size: int

    def encode(self, features: Floats) -> Floats:
        """One row for each output frame."""

    def predict(self, contexts: NDArray[np.int64]) -> Floats:
        """One row for each row of `context_size` tokens."""

    def join(self, frames: Floats, predictions: Floats) -> Floats:
        """Logits: frames x predictions x vocabulary."""


class Transducer:
    def __init__(self, network: Network, blank: int) -> None:
        self.network = network
        self._blank = blank
        # Exports do not record their subsampling, so it is measured.
        silence = np.full((_MIN_INPUT_FRAMES + _PROBE_FRAMES, network.mel_bins), _PADDING, "f4")
        few, many = network.encode(silence[:_MIN_INPUT_FRAMES]), network.encode(silence)
        self._subsampling = round(_PROBE_FRAMES / (len(many) - len(few)))
        self.frame_shift_s = round(self._subsampling * FRAME_SHIFT_S, 6)
        self.vocab_size = network.join(few, self.predictions([])).shape[-1]

    def align(
        self, features: Floats, target: TargetTokens, duration_s: float
    ) -> tuple[list[Word], Tokens]:
        frames, predictions = self.encode(features), self.predictions(target.ids)
        shift_s, count = self.frame_shift_s, len(target.ids)
        check_frames(count, count, len(frames), duration_s)
        upcoming = np.array([*target.ids, self._blank])

        def score(times: slice, positions: slice) -> tuple[Floats, Floats]:
            return self._log_probs(frames[times], predictions[positions], upcoming[positions])

        path = best_path(TransducerLattice(len(frames), count, score))
        starts = np.searchsorted(path, np.arange(1, count + 1)).tolist()
        tokens = []
        for position, frame in enumerate(starts):
            _, emit = score(slice(frame, frame + 1), slice(position, position + 1))
            tokens.append(ScoredSpan(frame * shift_s, (frame + 1) * shift_s, math.exp(emit.item())))
        framewise = Tokens(shift_s, len(frames), starts, target.ids, self._blank)
        return words_from_starts(target, tokens, duration_s), framewise

    def encode(self, features: Floats) -> Floats:
        if (missing := _MIN_INPUT_FRAMES - len(features)) > 0:
            padded = np.pad(features, ((0, missing), (0, 0)), constant_values=_PADDING)
            return self.network.encode(padded)[: -math.ceil(missing / self._subsampling)]
        parts = windows(len(features), self._subsampling, self.frame_shift_s)
        return np.concatenate([self.network.encode(features[w.inputs])[w.outputs] for w in parts])

    def predictions(self, ids: list[int]) -> Floats:
        """The predictor's output before each token, and after the last."""
        size = self.network.context_size
        history = np.array([self._blank] * size + ids, np.int64)
        return self.network.predict(np.lib.stride_tricks.sliding_window_view(history, size).copy())

    def _log_probs(
        self, frames: Floats, predictions: Floats, upcoming: NDArray[np.int64]
    ) -> tuple[Floats, Floats]:
        """Of blank and of the upcoming token, for each frame and position."""
        stay, emit = np.empty((2, len(frames), len(predictions)), np.float32)
        step = max(1, _LOGITS_AT_ONCE // (len(predictions) * self.vocab_size))
        for start in range(0, len(frames), step):
            rows = slice(start, start + step)
            logits = self.network.join(frames[rows], predictions)
            logits -= logits.max(axis=-1, keepdims=True)
            stay[rows] = logits[:, :, self._blank]
            emit[rows] = logits[:, np.arange(len(upcoming)), upcoming]
            log_total = np.log(np.exp(logits, out=logits).sum(axis=-1))
            stay[rows] -= log_total
            emit[rows] -= log_total
        if np.isnan(stay).any():
            raise RecordError("model_failed", "the model's output for this audio is not a number")
        return np.maximum(stay, _LOG_FLOOR), np.maximum(emit, _LOG_FLOOR)
