"""text/vocab/summary.json: how well the vocabularies fit the text."""

from collections.abc import Mapping
from typing import Any

from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.counts import KINDS
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import UNK

_THRESHOLDS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)


def summarise(
    vocab: Vocabularies,
    uses: Mapping[str, Ints],
    totals: Mapping[str, Mapping[str, int]],
    frozen: bool,
) -> dict[str, Any]:
    """`uses` counts each id in the text, and `totals` has the size of each corpus."""
    ordinary = ~vocab.stems.is_special

    def share(kind: str, chosen: Any) -> float:
        return float(uses[kind][chosen].sum() / max(1, uses[kind].sum()))

    frequent = {count: ordinary & (vocab.stems.counts >= count) for count in _THRESHOLDS}
    sized = (*KINDS, "reduced_stems", "affix_sets")
    return {
        "frozen": frozen,
        "corpora": totals,
        "sizes": {name: len(getattr(vocab, name)) for name in sized},
        "min_counts": vocab.min_counts,
        "coverage": share("stems", ordinary & vocab.kept_stems),
        "unknown": {kind: share(kind, getattr(vocab, kind).ids[UNK]) for kind in KINDS},
        "coverage_by_min_count": [
            {"min_count": count, "stems": int(kept.sum()), "coverage": share("stems", kept)}
            for count, kept in frequent.items()
        ],
    }
