"""Learning a segmenter from the distinct words of a text.

As in collapsed variational inference (CVB0), a word's cuts are weighed by what all other words are
expected to use. Each word counts once, because the common ones are the irregular ones.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpusmill.formats.arrays import narrow
from corpusmill.hashing import stable_int
from corpusmill.text.morphology.lattice import (
    MAX_WORD_LETTERS,
    SLOTS,
    STEM,
    Floats,
    Ints,
    Lattice,
    Mask,
    Spans,
    allowed_transitions,
    number_substrings,
)
from corpusmill.text.morphology.segmenter import Segmenter, can_split, morpheme_weights, slot_prices
from corpusmill.text.morphology.spelling import LetterIds, Spelling

# The weight of spelling costs. It is above 1 for stems, because real morphemes are smaller
# than the units that compress best. In a larger vocabulary more words share the cost of listing a
# stem with an affix attached, so the price grows with a power of its size.
_AFFIX_PRICE = 0.85
_STEM_PRICE = 1.3
_GROWTH_FROM_WORDS, _GROWTH_POWER = 5000, 0.15

# Prices start low, so that the clearest affixes are found before any stem is cut into.
_FIRST_DISCOUNT = 0.45
_RAMP_SWEEPS = 10
_SETTLING_SWEEPS = 4

# The commonest short words are function words, in which a cut is a coincidence.
_WHOLE_WORDS, _WHOLE_LETTERS, _WHOLE_COUNT = 100, 5, 5

_BATCH_WORDS = 1024
_MIN_BATCHES = 4
_MIN_AFFIX_WORDS = 3
_SMOOTHING = 0.1


@dataclass
class _Candidates:
    """What could fill one slot in a batch of words."""

    spans: Spans
    morphemes: Ints
    shares: Floats
    """How likely each is, as last estimated."""

    def retyped(self, convert: Callable[[Ints], Any]) -> "_Candidates":
        """With the same `shares`, and whole numbers of another type."""
        spans = Spans(convert(self.spans.starts), convert(self.spans.ends))
        return _Candidates(spans, convert(self.morphemes), self.shares)


@dataclass(frozen=True)
class _Batch:
    lattice: Lattice
    letters: LetterIds
    slots: list[_Candidates]

    @property
    def spans(self) -> list[Spans]:
        return [candidates.spans for candidates in self.slots]

    def widened(self) -> "_Batch":
        """Batches are kept in narrow types, which halves their memory, but indexes are int64."""
        return replace(self, slots=[slot.retyped(np.int64) for slot in self.slots])


def rank_words(counts: Mapping[str, int]) -> list[str]:
    """The commonest first. Ties fall in a fixed random order, so any head is a fair sample."""
    return sorted(counts, key=lambda word: (-counts[word], stable_int(word)))


def learn_segmenter(counts: Mapping[str, int], seed: int) -> Segmenter:
    """Learn from counted words, in the order of `rank_words`."""
    words = [word for word in counts if can_split(word)]
    learner = _Learner([words[i] for i in np.random.default_rng(seed).permutation(len(words))])
    stem_price = _STEM_PRICE * max(len(words) / _GROWTH_FROM_WORDS, 1) ** _GROWTH_POWER
    prices = slot_prices(stem_price, _AFFIX_PRICE)
    learner.sweep(None)
    for discount in [*np.geomspace(_FIRST_DISCOUNT, 1, _RAMP_SWEEPS), *[1] * _SETTLING_SWEEPS]:
        learner.sweep(discount * prices)
    whole_words = [
        word
        for word in words[:_WHOLE_WORDS]
        if len(word) <= _WHOLE_LETTERS and counts[word] >= _WHOLE_COUNT
    ]
    lexicons, transitions = learner.lexicons(prices), learner.transitions.tolist()
    return Segmenter(lexicons, transitions, learner.spelling, stem_price, _AFFIX_PRICE, whole_words)


class _Learner:
    def __init__(self, words: list[str]) -> None:
        number = min(len(words), max(_MIN_BATCHES, len(words) // _BATCH_WORDS))
        lattices = [Lattice(words[batch::number]) for batch in range(number)]
        ids, occurrences = number_substrings(lattices)
        self._batches = [
            _batch(lattice, batch_ids, occurrences[batch_ids] >= _MIN_AFFIX_WORDS)
            for lattice, batch_ids in zip(lattices, ids, strict=True)
        ]
        self._uses = np.zeros((SLOTS, len(occurrences)))
        self._totals = np.zeros(SLOTS)
        self.transitions = _normalized(allowed_transitions())
        self.spelling = Spelling.before_learning(words)

    def sweep(self, prices: Floats | None) -> None:
        """Estimate each batch's cuts again, then the transitions and the spelling of stems.

        With no `prices`, cuts are weighed by their spelling alone.
        """
        transitions = _SMOOTHING * allowed_transitions()
        stem_lengths = np.full(MAX_WORD_LETTERS + 1, _SMOOTHING)
        stem_pairs: dict[str, float] = defaultdict(float)
        for batch in map(_Batch.widened, self._batches):
            transitions += self._update(batch, prices)
            stems = batch.slots[STEM]
            distinct = stems.shares / (self._others(STEM, stems) + 1)
            np.add.at(stem_lengths, stems.spans.ends - stems.spans.starts, distinct)
            for pair, number in batch.letters.count_pairs(stems.spans, distinct).items():
                stem_pairs[pair] += number
        self.transitions = _normalized(transitions)
        self.spelling = Spelling(self.spelling.letters, dict(stem_pairs), stem_lengths.tolist())

    def lexicons(self, prices: Floats) -> list[dict[str, int]]:
        """Count the morphemes of each word's best cut."""
        lexicons: list[Counter[str]] = [Counter() for _ in range(SLOTS)]
        for batch in map(_Batch.widened, self._batches):
            weights = self._weights(batch, prices)
            for cut in batch.lattice.best_cuts(batch.spans, weights, self.transitions):
                for slot, text in cut:
                    lexicons[slot][text] += 1
        return [dict(lexicon.most_common()) for lexicon in lexicons]

    def _update(self, batch: _Batch, prices: Floats | None) -> Floats:
        """Replace a batch's part of the counts, and return the transitions that it uses."""
        weights = self._weights(batch, prices)
        shares, transitions = batch.lattice.expectations(batch.spans, weights, self.transitions)
        for slot, (candidates, new) in enumerate(zip(batch.slots, shares, strict=True)):
            change = new - candidates.shares
            np.add.at(self._uses[slot], candidates.morphemes, change)
            self._totals[slot] += change.sum()
            candidates.shares[:] = new
        return transitions

    def _weights(self, batch: _Batch, prices: Floats | None) -> list[Floats]:
        costs = [
            self.spelling.costs(n, batch.letters, spans) for n, spans in enumerate(batch.spans)
        ]
        if prices is None:
            return [np.exp(-cost) for cost in costs]
        return [
            morpheme_weights(n, self._others(n, slot), self._totals[n], prices[n] * costs[n])
            for n, slot in enumerate(batch.slots)
        ]

    def _others(self, slot: int, candidates: _Candidates) -> Floats:
        return np.maximum(self._uses[slot][candidates.morphemes] - candidates.shares, 0)


def _batch(lattice: Lattice, ids: Ints, could_be_affix: Mask) -> _Batch:
    spans, slots = lattice.substrings(), []
    for slot, fits in enumerate(lattice.candidates(spans)):
        chosen = fits if slot == STEM else fits & could_be_affix
        slots.append(
            _Candidates(spans[chosen], ids[chosen], np.zeros(chosen.sum())).retyped(narrow)
        )
    return _Batch(lattice, LetterIds(lattice), slots)


def _normalized(counts: Floats) -> Floats:
    return counts / counts.sum(axis=1, keepdims=True)
