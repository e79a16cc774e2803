"""How often words, and pairs of neighbours, occur: all that an analyzer learns from."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from corpusmill.files import read_versioned, write_json
from corpusmill.normalize import fold, tokens

EDGE = ""
"""The neighbour of a sentence's first and last word."""

_VERSION = 1
_MAX_PAIRS = 500_000


@dataclass
class WordCounts:
    words: Counter[str] = field(default_factory=Counter)
    pairs: Counter[str] = field(default_factory=Counter)
    """The commonest pairs, as `left right`."""

    @classmethod
    def of(cls, sentences: Iterable[str]) -> Self:
        ids: dict[str, int] = defaultdict(count().__next__)
        text = array("q", [ids[EDGE]])
        for sentence in sentences:
            text.extend(map(ids.__getitem__, [*tokens(fold(sentence)), EDGE]))
        names, stream = list(ids), np.asarray(text)
        words = Counter(dict(zip(names[1:], np.bincount(stream)[1:].tolist(), strict=True)))
        codes, totals = np.unique(stream[:-1] * len(names) + stream[1:], return_counts=True)
        top = np.argsort(-totals, kind="stable")[:_MAX_PAIRS]
        lefts, rights = np.divmod(codes[top], len(names))
        pairs = [f"{names[left]} {names[right]}" for left, right in zip(lefts, rights, strict=True)]
        return cls(words, Counter(dict(zip(pairs, totals[top].tolist(), strict=True))))

    def add(self, other: Self, max_words: int) -> None:
        """Add counts, then forget the rarest so that memory stays bounded."""
        self.words = _commonest(self.words + other.words, max_words)
        self.pairs = _commonest(self.pairs + other.pairs, 2 * _MAX_PAIRS)

    def save(self, path: Path) -> None:
        write_json(path, {"version": _VERSION, "words": self.words, "pairs": self.pairs})

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_versioned(path, "word counts", _VERSION)
        return cls(Counter(saved["words"]), Counter(saved["pairs"]))


def _commonest(counts: Counter[str], limit: int) -> Counter[str]:
    return counts if len(counts) <= limit else Counter(dict(counts.most_common(limit)))
