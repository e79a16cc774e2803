"""Which stems are frequent enough to keep. The threshold depends on the stem's class."""

from bisect import bisect_left
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from corpusmill.text.vocab.vocabulary import Vocabulary

DEFAULT_MIN_COUNTS = {
    "noun": 200,
    "verb": 100,
    "proper_noun": 200,
    "other_inflected": 20,
    "subword": 200,
    "induced": 100,
    "other": 20,
}
"""KinyaBERT's, which suit hundreds of millions of words, and one for induced stems."""

_GROUPS = {
    "noun": ("N", "NOUN"),
    "verb": ("V", "VERB"),
    "proper_noun": ("NP", "PROPN"),
    "other_inflected": ("QA", "PO", "DE", "NU", "OT", "ADJ", "ADV", "NUM"),
    "subword": ("T",),
    "induced": ("I",),
}
_CLASSES = list(DEFAULT_MIN_COUNTS)
_CLASS_OF_PREFIX = {f"{g}:": _CLASSES.index(name) for name, gs in _GROUPS.items() for g in gs}
_STEPS = max(DEFAULT_MIN_COUNTS.values())


class StemReduction:
    def __init__(self, stems: Vocabulary) -> None:
        self._stems = stems
        other = _CLASSES.index("other")
        prefixes = (name[: name.find(":") + 1] for name in stems.names)
        self._classes = np.array([_CLASS_OF_PREFIX.get(prefix, other) for prefix in prefixes])

    def kept(self, min_counts: Mapping[str, int]) -> NDArray[np.bool_]:
        """By id. Special tokens are always kept."""
        thresholds = np.array([min_counts[name] for name in _CLASSES])
        return self._stems.is_special | (self._stems.counts >= thresholds[self._classes])

    def coverage(self, min_counts: Mapping[str, int]) -> float:
        """The share of the counted stems that do not become `<UNK>`."""
        counts = self._stems.counts
        known = self.kept(min_counts) & ~self._stems.is_special
        return float(counts[known].sum() / max(1, counts.sum()))

    def min_counts_for(self, coverage: float) -> dict[str, int]:
        """The default thresholds, scaled down no further than `coverage` requires."""

        def scaled(step: int) -> dict[str, int]:
            return {name: -(-n * step // _STEPS) for name, n in DEFAULT_MIN_COUNTS.items()}

        steps = range(1, _STEPS + 1)
        enough = bisect_left(steps, True, key=lambda step: self.coverage(scaled(step)) < coverage)
        return scaled(max(1, enough))
