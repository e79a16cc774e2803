"""What it costs to spell a new morpheme out, in nats."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from corpusmill.text.morphology.lattice import MAX_WORD_LETTERS, STEM, Floats, Ints, Lattice, Spans

_MAX_LETTER_NATS = 11.0
"""What an unseen letter costs."""
_START = " "


class LetterIds:
    """A lattice's letters and pairs of letters, numbered so that each is looked up once."""

    def __init__(self, lattice: Lattice) -> None:
        text = lattice.text
        self.singles, self.single_ids = _numbered(list(text))
        self.pairs, self.pair_ids = _numbered([text[i - 1] + text[i] for i in range(len(text))])

    def count_pairs(self, spans: Spans, weights: Floats) -> dict[str, float]:
        """The pairs in weighted spans. A span's first letter is paired with `_START`."""
        size = len(self.pair_ids) + 1
        edges = np.bincount(spans.starts + 1, weights, size) - np.bincount(
            spans.ends, weights, size
        )
        inside = np.bincount(self.pair_ids, np.cumsum(edges)[:-1])
        first = np.bincount(self.single_ids[spans.starts], weights, len(self.singles))
        counts = {p: n for p, n in zip(self.pairs, inside.tolist(), strict=True) if _START not in p}
        return counts | {_START + s: n for s, n in zip(self.singles, first.tolist(), strict=True)}


@dataclass(frozen=True)
class Spelling:
    """Affixes are spelt letter by letter. In stems, each letter depends on the one before."""

    letters: dict[str, float]
    """Each letter's share of the letters in distinct words."""
    stem_pairs: dict[str, float]
    """Counts in distinct stems."""
    stem_lengths: list[float]
    """The same, by length."""

    @classmethod
    def before_learning(cls, words: list[str]) -> Self:
        """Letters are independent, and lengths are Poisson, with stems half as long as words."""
        letters = Counter("".join(words))
        total = letters.total()
        rate = max(total / max(len(words), 1) / 2 - 1, 1)
        lengths = np.exp(-rate) * np.cumprod([1, 1, *(rate / np.arange(1, MAX_WORD_LETTERS))])
        return cls(
            {letter: n / total for letter, n in sorted(letters.items())}, {}, lengths.tolist()
        )

    def costs(self, slot: int, letters: LetterIds, spans: Spans) -> Floats:
        """What each span would add to a slot's lexicon."""
        return (self._stem_costs if slot == STEM else self._affix_costs)(letters, spans)

    def _affix_costs(self, letters: LetterIds, spans: Spans) -> Floats:
        """After each letter, an affix is as likely to end as to go on."""
        costs = _nats([self.letters.get(letter, 0) / 2 for letter in letters.singles])
        sums = np.concatenate([[0], np.cumsum(costs[letters.single_ids])])
        return sums[spans.ends] - sums[spans.starts]

    def _stem_costs(self, letters: LetterIds, spans: Spans) -> Floats:
        """A lexicon is a set, so a stem costs less the more stems there are of its length."""
        first = _nats([self._after(_START + letter) for letter in letters.singles])
        sums = np.cumsum(_nats([self._after(pair) for pair in letters.pairs])[letters.pair_ids])
        costs = first[letters.single_ids[spans.starts]] + sums[spans.ends - 1] - sums[spans.starts]
        return costs - np.log(self.stem_lengths)[spans.ends - spans.starts]

    def _after(self, pair: str) -> float:
        smoothing = len(self.letters) + 1
        count = self.stem_pairs.get(pair, 0) + smoothing * self.letters.get(pair[1], 0)
        return count / (self._contexts[pair[0]] + smoothing)

    @cached_property
    def _contexts(self) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for pair, count in self.stem_pairs.items():
            totals[pair[0]] += count
        return totals


def _numbered(items: list[str]) -> tuple[list[str], Ints]:
    ids = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return list(ids), np.array([ids[item] for item in items])


def _nats(probabilities: list[float]) -> Floats:
    """Rounded, so that running sums are exact and a word's cost does not depend on its batch."""
    costs = -np.log(np.maximum(probabilities, np.exp(-_MAX_LETTER_NATS)))
    return np.round(costs * 2**16) / 2**16
