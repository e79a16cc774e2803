"""Character and word error rates, of text in lower case and without punctuation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from corpusmill.normalize import fold

_PUNCTUATION = regex.compile(r"(?!(?<=[\p{L}\p{M}\p{N}])'[\p{L}\p{N}])\p{P}")
_RESAMPLES = 1000
_CONFUSIONS, _EXAMPLES = 15, 6


@dataclass(frozen=True)
class Comparison:
    id: str
    speaker: str
    reference: str
    recognised: str
    corpus: str = ""


def scored_words(text: str) -> list[str]:
    """An apostrophe inside a word is part of its spelling."""
    return _PUNCTUATION.sub("", fold(text)).split()


def error_rates(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """The spaces between words count as characters."""
    pairs = [(scored_words(one.reference), scored_words(one.recognised)) for one in comparisons]
    texts = [(" ".join(said), " ".join(heard)) for said, heard in pairs]
    sizes = [[(Levenshtein.distance(*one), len(one[0])) for one in own] for own in (texts, pairs)]
    counts = np.hstack(sizes)  # Errors and length in characters, then in words.
    speakers = defaultdict(list)
    for number, one in enumerate(comparisons):
        speakers[one.speaker].append(number)
    rates = counts[:, 0] / counts[:, 1].clip(1)
    order = np.argsort(rates, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, _EXAMPLES).round().astype(int))]
    return {
        **_rates(counts),
        "cer_interval": _interval(counts[:, :2]),
        "wer_interval": _interval(counts[:, 2:]),
        "speakers": {name: _rates(counts[own]) for name, own in sorted(speakers.items())},
        "character_confusions": _commonest(texts),
        "word_confusions": _commonest(pairs),
        "examples": [asdict(comparisons[n]) | {"cer": round(rates[n].item(), 4)} for n in shown],
    }


def _rates(counts: np.ndarray) -> dict[str, float]:
    wrong_characters, characters, wrong_words, words = counts.sum(axis=0).tolist()
    return {
        "cer": round(wrong_characters / max(1, characters), 4),
        "wer": round(wrong_words / max(1, words), 4),
        "utterances": len(counts),
        "characters": characters,
        "words": words,
    }


def _interval(counts: np.ndarray) -> list[float] | None:
    """At 95%, by drawing utterances, since the errors within one are not independent."""
    if len(counts) < 2:
        return None
    draw = np.random.default_rng(0)
    totals = [
        counts[draw.integers(len(counts), size=len(counts))].sum(0) for _ in range(_RESAMPLES)
    ]
    rates = [errors / max(1, length) for errors, length in totals]
    return np.quantile(rates, [0.025, 0.975]).round(4).tolist()


def _commonest(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[dict[str, Any]]:
    """One side is empty where the other was left out or added."""
    counts = Counter(
        (
            "" if edit.tag == "insert" else said[edit.src_pos],
            "" if edit.tag == "delete" else heard[edit.dest_pos],
        )
        for said, heard in pairs
        for edit in Levenshtein.editops(said, heard)
    )
    return [
        {"reference": said, "recognised": heard, "count": count}
        for (said, heard), count in counts.most_common(_CONFUSIONS)
    ]
