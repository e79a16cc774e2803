"""How well the vocabularies will fit new text."""

from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.formats.text.analyses import count_names
from corpusmill.formats.text.counts import Counts
from corpusmill.formats.text.fates import Fate
from corpusmill.text.sifting.parts import Parts
from corpusmill.text.vocab.reduction import StemReduction
from corpusmill.text.vocab.vocabularies import Vocabularies

_ENOUGH_WORDS = 1_000_000
_INDUCED, _SUBWORD, _FIRST_SUBWORD = "I:", "T:", "T:▁"


def vocab_figures(
    summary: dict[str, Any], vocab: Vocabularies, analyses: list[Path], sifted: Path | None
) -> dict[str, Any]:
    """The summary, with the share of new text's stems that is known, and of its words that is cut
    into subwords. They are measured on the held-out text, or estimated if there is none."""
    held_out = Counts()
    for folder in analyses if sifted else ():
        if held_out.totals["words"] < _ENOUGH_WORDS:
            held_out.add(count_names(Parts(folder, sifted).of(Fate.HELD_OUT)))
    if held_out.stems:
        coverage, subwords = _measured(held_out, vocab)
    elif summary["frozen"] or not vocab.min_counts:  # They were counted on other text.
        coverage, subwords = summary["coverage"], None
    else:
        coverage, subwords = _left_out_in_turn(vocab, vocab.min_counts)
    figures = {"held_out_coverage": coverage, "held_out_subwords": subwords}
    return summary | figures | {"held_out_words": held_out.totals["words"]}


def _measured(text: Counts, vocab: Vocabularies) -> tuple[float, float]:
    ids = vocab.stems.encode(text.stems, text.numbered)
    uses = np.fromiter(text.stems.values(), np.int64)
    is_known = (vocab.kept_stems & ~vocab.stems.is_special)[ids]
    cut = sum(count for name, count in text.stems.items() if name.startswith(_FIRST_SUBWORD))
    return float(uses[is_known].sum() / uses.sum()), cut / text.totals["words"]


def _left_out_in_turn(vocab: Vocabularies, min_counts: dict[str, int]) -> tuple[float, float]:
    """Each use of a stem is judged by the other uses.

    Without one use, the learned analyzer's rarest stems would be too rare for it. Their words would
    then be cut into subwords, and not become `<UNK>`.
    """
    counts, thresholds = vocab.stems.counts, {k: max(1, n) + 1 for k, n in min_counts.items()}
    # Subwords were fitted to these very words, so new words use the rare ones less, not more.
    thresholds["subword"] = min_counts["subword"]
    known = counts * (StemReduction(vocab.stems).kept(thresholds) & ~vocab.stems.is_special)
    is_induced, is_subword, is_first = (
        np.array([name.startswith(group) for name in vocab.stems.names])
        for group in (_INDUCED, _SUBWORD, _FIRST_SUBWORD)
    )
    cut_words, pieces = counts[is_first].sum(), counts[is_subword].sum()
    if not (cut_words and is_induced.any()):
        return float(known.sum() / max(1, counts.sum())), 0.0
    stays = ~is_induced | (counts > counts[is_induced].min())
    growth = counts[~stays].sum() / cut_words
    covered = known[stays].sum() + growth * known[is_subword].sum()
    words = counts.sum() - pieces + cut_words
    coverage = covered / (counts[stays].sum() + growth * pieces)
    return float(coverage), float(cut_words * (1 + growth) / words)
