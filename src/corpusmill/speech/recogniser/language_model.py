"""N-grams of characters, with interpolated Kneser-Ney smoothing.

They know words and their parts alike, so a word that no text has is unlikely and still possible.
An n-gram is stored as a 64-bit hash, and all orders and sources share two sorted tables.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.runtime.compiled import kernel

ORDER = 8
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(29)
_FOLLOWS = np.uint64(1 << 32)  # Tells the predicted token from one of the context.

Keys = NDArray[np.uint64]
Weights = NDArray[np.float32]


class LanguageModel(NamedTuple):
    contexts: Keys
    backoffs: Weights
    """The probability that each context leaves to the next shorter one."""
    ngrams: Keys
    shares: Weights
    """The probability that each n-gram takes directly."""
    sources: Keys
    """The key of the empty context of each text. Their probabilities are averaged."""


def estimate(texts: Sequence[NDArray[np.integer]]) -> LanguageModel:
    """From runs of token ids. A large text of another kind does not drown a small one."""
    texts = [text for text in texts if len(text) >= ORDER]
    if not texts:  # As where every speaker reads the prompts that are held out.
        keys, weights = np.zeros(1, np.uint64), np.zeros(1, np.float32)
        return LanguageModel(keys, weights, keys.copy(), weights.copy(), keys + 1)
    sources = _extended(np.arange(1, len(texts) + 1, dtype=np.uint64), _FOLLOWS)
    tables = [one for pair in zip(texts, sources, strict=True) for one in _orders(*pair)]
    contexts, backoffs, ngrams, shares = map(np.concatenate, zip(*tables, strict=True))
    first, second = contexts.argsort(), ngrams.argsort()
    return LanguageModel(contexts[first], backoffs[first], ngrams[second], shares[second], sources)


def _orders(text: NDArray[np.integer], source: Keys) -> Iterator[tuple[np.ndarray, ...]]:
    """The contexts and n-grams of each length."""
    tokens = text.astype(np.uint64)
    contexts = np.full(len(tokens), source)
    for length in range(ORDER):
        ngrams = _extended(contexts, tokens | _FOLLOWS)
        longer = _extended(contexts, np.roll(tokens, length + 1))
        # A shorter n-gram counts once for each token that it follows.
        counted = np.unique(_extended(longer, tokens), return_index=True)[1]
        chosen = counted if length < ORDER - 1 else np.arange(len(tokens))
        keys, firsts, counts = np.unique(ngrams[chosen], return_index=True, return_counts=True)
        own, context_of = np.unique(contexts[chosen][firsts], return_inverse=True)
        discounts, totals = _discounts(counts), np.bincount(context_of, counts)
        backoffs = np.bincount(context_of, discounts) / totals
        shares = (counts - discounts) / totals[context_of]
        yield own, backoffs.astype(np.float32), keys, shares.astype(np.float32)
        contexts = longer


def _discounts(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """Chen and Goodman's, for n-grams seen once, twice and more often."""
    seen = np.bincount(counts.clip(max=5), minlength=6)[1:5] + 1
    times = np.arange(1, 4)
    amounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return amounts.clip(0.1, times)[counts.clip(max=3) - 1]


@kernel
def _extended(key: Keys, token: Keys | np.uint64) -> Keys:
    mixed = (key ^ token) * _MULTIPLIER
    return mixed ^ (mixed >> _SHIFT)


@kernel
def _find(keys: Keys, values: Weights, key: Keys) -> float:
    at = np.searchsorted(keys, key)
    return float(values[at]) if at < len(keys) and keys[at] == key else -1.0


@kernel
def log_probability(model: LanguageModel, history: Keys, token: int, alphabet: int) -> float:
    """Of `token` after `history`, which has the latest token first."""
    total = 0.0
    for source in model.sources:
        context, probability = source, 1 / alphabet
        for length in range(min(len(history) + 1, ORDER)):
            if length:
                context = _extended(context, history[length - 1])
            backoff = _find(model.contexts, model.backoffs, context)
            if backoff < 0:
                break
            ngram = _extended(context, np.uint64(token) | _FOLLOWS)
            probability = max(0.0, _find(model.ngrams, model.shares, ngram)) + backoff * probability
        total += probability
    return np.log(total / len(model.sources))
