"""CTC's prefix beam search, with the language model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel
from corpusmill.speech.recogniser.language_model import ORDER, LanguageModel, log_probability

_BEAM = 32
_MIN_LOG_PROBABILITY = -7.0  # No prefix grows by a token that the network finds less likely.
_MOST_TOKENS = 8
# The columns of the tree of prefixes, and of its scores.
_PARENT, _TOKEN, _FRAME, _SEEN = range(4)
_BLANK, _LETTER, _LANGUAGE, _BEST = range(4)


@dataclass(frozen=True)
class Search:
    language_weight: float = 0.6
    token_bonus: float = 1.0
    """It makes up for what the language model charges, which would favour short texts."""

    def best(
        self, log_probs: NDArray[np.float32], model: LanguageModel, blank: int, space: int
    ) -> list[tuple[int, int]]:
        """The tokens of the likeliest text, each with its frame."""
        found = _search(log_probs, model, blank, space, self.language_weight, self.token_bonus)
        return found[::-1]


@kernel
def _search(
    log_probs: NDArray[np.float32],
    model: LanguageModel,
    blank: int,
    space: int,
    weight: float,
    bonus: float,
) -> list[tuple[int, int]]:
    alphabet = log_probs.shape[1]
    tree, scores = np.zeros((1024, 4), np.int64), np.full((1024, 4), -np.inf)
    tree[0, _TOKEN], scores[0, _BLANK], scores[0, _LANGUAGE] = space, 0, 0
    children, beam = {-1: 0}, np.zeros(1, np.int64)
    for frame, row in enumerate(log_probs):
        if len(children) + _BEAM * _MOST_TOKENS > len(tree):
            tree, scores = np.vstack((tree, tree)), np.vstack((scores, scores))
        before = scores[beam]
        totals = np.logaddexp(before[:, _BLANK], before[:, _LETTER])
        reached: list[Any] = list(beam)
        for number, prefix in enumerate(beam):
            tree[prefix, _SEEN] = frame
            scores[prefix, _BLANK] = totals[number] + row[blank]
            scores[prefix, _LETTER] += row[tree[prefix, _TOKEN]]
        for token in np.argsort(-row)[:_MOST_TOKENS]:
            if token == blank or row[token] < _MIN_LOG_PROBABILITY:
                continue
            for number, prefix in enumerate(beam):
                is_repeat = token == tree[prefix, _TOKEN]
                score = (before[number, _BLANK] if is_repeat else totals[number]) + row[token]
                key = prefix * alphabet + token
                if key not in children:
                    new = children[key] = len(children)
                    tree[new] = prefix, token, frame, -1
                    gain = log_probability(model, _history(tree, prefix), token, alphabet)
                    scores[new, _LANGUAGE] = scores[prefix, _LANGUAGE] + weight * gain + bonus
                    scores[new, _BEST] = -np.inf
                child = children[key]
                if tree[child, _SEEN] != frame:
                    tree[child, _SEEN] = frame
                    scores[child, _BLANK] = scores[child, _LETTER] = -np.inf
                    reached.append(child)
                scores[child, _LETTER] = np.logaddexp(scores[child, _LETTER], score)
                if score - totals[0] > scores[child, _BEST]:
                    scores[child, _BEST], tree[child, _FRAME] = score - totals[0], frame
        beam = _best(scores, np.array(reached))
    return _path(tree, beam[0])


@kernel
def _best(scores: NDArray[np.float64], prefixes: NDArray[np.int64]) -> NDArray[np.int64]:
    own = scores[prefixes]
    totals = np.logaddexp(own[:, _BLANK], own[:, _LETTER]) + own[:, _LANGUAGE]
    return prefixes[np.argsort(-totals, kind="mergesort")[:_BEAM]]


@kernel
def _history(tree: NDArray[np.int64], prefix: Any) -> NDArray[np.uint64]:
    tokens = np.empty(ORDER, np.uint64)
    for length in range(ORDER):
        tokens[length] = tree[prefix, _TOKEN]
        if not prefix:
            return tokens[: length + 1]
        prefix = tree[prefix, _PARENT]
    return tokens


@kernel
def _path(tree: NDArray[np.int64], prefix: int) -> list[tuple[int, int]]:
    path = [(0, 0)][:0]
    while prefix:
        path.append((tree[prefix, _TOKEN], tree[prefix, _FRAME]))
        prefix = tree[prefix, _PARENT]
    return path
