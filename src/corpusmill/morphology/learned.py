"""The analyzer that is learned from raw text, without labels. Its folder holds:

analyzer.json   the version, the segmenter, the stems that are kept and the word classes
subwords/       the model that cuts words whose stems are too rare
"""

import logging
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from corpusmill.config.analyzer import LearningSettings
from corpusmill.errors import UserError
from corpusmill.morphology.analyzer import Analyzer
from corpusmill.morphology.classes import WordClasses, induce_classes
from corpusmill.morphology.counts import WordCounts
from corpusmill.morphology.induction import learn_segmenter, rank_words
from corpusmill.morphology.lattice import MAX_WORD_LETTERS, STEM
from corpusmill.morphology.loading import HEADER, VERSION
from corpusmill.morphology.segmenter import Morpheme, Segmenter, has_letters
from corpusmill.records import Analysis
from corpusmill.tokenizers import Subwords, load_subwords, train_subwords

log = logging.getLogger(__name__)

_SUBWORDS = "subwords"
_WORDS_PER_SUBWORD = 4


@dataclass(frozen=True)
class _Model:
    version: int
    segmenter: Segmenter
    stems: dict[str, int]
    """Those that are common enough to keep, with their counts in the training text."""
    classes: WordClasses


class LearnedAnalyzer(Analyzer):
    def __init__(self, model: _Model, subwords: Subwords) -> None:
        self._model, self._subwords = model, subwords

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            model = TypeAdapter(_Model).validate_json((folder / HEADER).read_bytes())
        except ValidationError as error:
            raise UserError(f"{folder / HEADER} is damaged. Copy or build it again.") from error
        return cls(model, load_subwords(folder / _SUBWORDS))

    def analyse_words(self, words: list[str]) -> list[Analysis]:
        return list(map(self._analysis, words, self._model.segmenter.split(words)))

    def _analysis(self, word: str, morphemes: list[Morpheme]) -> Analysis:
        if _is_mark(word):
            return Analysis("PT", (f"PT:{word}",))
        stem, affixes = _stem(morphemes), _affixes(morphemes)
        tag = f"I#{self._model.classes.classify(word, affixes)}" if has_letters(word) else "NUM"
        if stem in self._model.stems:
            return Analysis(tag, (f"I:{stem}",), affixes)
        return Analysis(tag, tuple(f"T:{piece}" for piece in self._subwords.pieces(word)))


def learn_analyzer(counts: WordCounts, settings: LearningSettings, seed: int, folder: Path) -> None:
    ranked = [word for word in rank_words(counts.words) if not _is_mark(word)]
    sample = {word: counts.words[word] for word in ranked[: settings.max_words]}
    segmenter = learn_segmenter(sample, seed)
    cuts = dict(zip(sample, segmenter.split(list(sample)), strict=True))
    stems = _common_stems(cuts, sample, settings.min_stem_count)
    affixes = {word: _affixes(cut) for word, cut in cuts.items() if has_letters(word)}
    classes = induce_classes(affixes, counts, settings.classes, seed)

    rare = [word for word, cut in cuts.items() if _stem(cut) not in stems]
    rare += ranked[settings.max_words : 2 * settings.max_words]
    # A piece is of use only if it recurs, so a few words get few pieces.
    size = min(settings.subword_vocab_size, len(rare) // _WORDS_PER_SUBWORD)
    alphabet = set("".join(ranked))
    text = rare or counts.words
    train_subwords(settings.subwords, text, size, folder / _SUBWORDS, alphabet=alphabet, quiet=True)
    (folder / HEADER).write_bytes(to_json(_Model(VERSION, segmenter, stems, classes)))
    log.info(
        "Learned %d stems, %d affixes and %d classes from %d distinct words.",
        *(len(stems), len(set(chain(*affixes.values()))), len(classes.priors), len(sample)),
    )


def _common_stems(
    cuts: dict[str, list[Morpheme]], counts: dict[str, int], min_count: int
) -> dict[str, int]:
    seen: Counter[str] = Counter()
    for word, morphemes in cuts.items():
        if len(word) <= MAX_WORD_LETTERS:
            seen[_stem(morphemes)] += counts[word]
    return {stem: count for stem, count in seen.most_common() if count >= min_count}


def _is_mark(word: str) -> bool:
    return not any(map(str.isalnum, word))


def _stem(morphemes: list[Morpheme]) -> str:
    return next(text for slot, text in morphemes if slot == STEM)


def _affixes(morphemes: list[Morpheme]) -> tuple[str, ...]:
    """Slots are numbered outwards from the stem."""
    return tuple(
        f"{'PRE' if slot < STEM else 'SUF'}:{abs(slot - STEM)}:{text}"
        for slot, text in morphemes
        if slot != STEM
    )
