"""Cutting words into morphemes, with a lexicon for each slot.

A morpheme's weight in a word is its frequency in the slot, reduced by that word's share of the
cost of listing it in the lexicon. A morpheme that one word uses costs its whole spelling; one that
many share costs almost nothing. So a cut is made where it shortens the description of all words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpusmill.text.morphology.lattice import MAX_WORD_LETTERS, SLOTS, STEM, Floats, Lattice
from corpusmill.text.morphology.spelling import LetterIds, Spelling
from corpusmill.text.morphology.trie import Trie

# Stems are an open class: being in more words than this makes one no likelier. Otherwise single
# letters take the stem's slot, and the affixes spell out the rest.
_MAX_STEM_USES = 8
_MAX_NATS = 600  # A smaller probability would be lost to underflow.
_BATCH_WORDS = 2048


class Morpheme(NamedTuple):
    slot: int
    """Prefixes are below `STEM`, and suffixes above."""
    text: str


def has_letters(word: str) -> bool:
    return word.isalpha() or any(map(str.isalpha, word))


def can_split(word: str) -> bool:
    return len(word) <= MAX_WORD_LETTERS and has_letters(word)


def morpheme_weights(slot: int, others: Floats, total: float, listing_nats: Floats) -> Floats:
    """The weights of candidates that `others` other words use, in a slot with `total` uses."""
    uses = others + 1
    frequency = np.minimum(uses, _MAX_STEM_USES) if slot == STEM else uses
    return frequency / (total + 1) * np.exp(-np.clip(listing_nats / uses, 0, _MAX_NATS))


@dataclass(frozen=True)
class Segmenter:
    lexicons: list[dict[str, int]]
    """For each slot, the number of distinct words that have each morpheme in it."""
    transitions: list[list[float]]
    spelling: Spelling
    stem_price: float
    """The weight of the cost, in nats, of spelling out a new stem."""
    affix_price: float
    whole_words: list[str]

    def split(self, words: Sequence[str]) -> list[list[Morpheme]]:
        """Each word's morphemes. Exactly one is a stem, which may be new; affixes are known."""
        whole = set(self.whole_words)
        chosen = [word for word in words if word not in whole and can_split(word)]
        cuts = dict(zip(chosen, self._best_cuts(chosen), strict=True))
        return [[Morpheme(*cut) for cut in cuts.get(word, [(STEM, word)])] for word in words]

    @cached_property
    def _trie(self) -> Trie:
        return Trie(self.lexicons)

    def _best_cuts(self, words: list[str]) -> Iterator[list[tuple[int, str]]]:
        totals = [sum(lexicon.values()) for lexicon in self.lexicons]
        prices = slot_prices(self.stem_price, self.affix_price)
        for start in range(0, len(words), _BATCH_WORDS):
            lattice = Lattice(words[start : start + _BATCH_WORDS])
            substrings = lattice.substrings()
            nodes = self._trie.find_substrings(lattice)
            letters, spans, weights = LetterIds(lattice), [], []
            for slot, chosen in enumerate(lattice.candidates(substrings)):
                spans.append(substrings[chosen])
                uses = self._trie.counts[slot][nodes[chosen]]
                listing = prices[slot] * self.spelling.costs(slot, letters, spans[slot])
                weight = morpheme_weights(slot, uses, totals[slot], listing)
                weights.append(weight if slot == STEM else weight * (uses > 0))
            yield from lattice.best_cuts(spans, weights, np.array(self.transitions))


def slot_prices(stem_price: float, affix_price: float) -> Floats:
    return np.where(np.arange(SLOTS) == STEM, stem_price, affix_price)
