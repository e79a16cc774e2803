"""Learning an analyzer from counted words: its segmenter, stems, word classes and subwords."""

import logging
from collections import Counter
from itertools import chain
from pathlib import Path

from pydantic_core import to_json

from corpusmill.config.text.analyzer import LearningSettings
from corpusmill.text.morphology.classes import induce_classes
from corpusmill.text.morphology.counts import WordCounts
from corpusmill.text.morphology.header import HEADER, VERSION
from corpusmill.text.morphology.induction import learn_segmenter, rank_words
from corpusmill.text.morphology.lattice import MAX_WORD_LETTERS
from corpusmill.text.morphology.learned import SUBWORDS, Model, affixes_of, is_mark, stem_of
from corpusmill.text.morphology.segmenter import Morpheme, has_letters
from corpusmill.tokenizers import train_subwords

log = logging.getLogger(__name__)

# A piece is of use only if it recurs, so little text gets few pieces. The text is measured in
# letters, because in a script without spaces a whole clause counts as one word.
_LETTERS_PER_SUBWORD = 32


def learn_analyzer(counts: WordCounts, settings: LearningSettings, seed: int, folder: Path) -> None:
    ranked = [word for word in rank_words(counts.words) if not is_mark(word)]
    sample = {word: counts.words[word] for word in ranked[: settings.max_words]}
    segmenter = learn_segmenter(sample, seed)
    cuts = dict(zip(sample, segmenter.split(list(sample)), strict=True))
    stems = _common_stems(cuts, sample, settings.min_stem_count)
    affixes = {word: affixes_of(cut) for word, cut in cuts.items() if has_letters(word)}
    classes = induce_classes(affixes, counts, settings.classes, seed)

    rare = [word for word, cut in cuts.items() if stem_of(cut) not in stems]
    rare += ranked[settings.max_words : 2 * settings.max_words]
    alphabet = set("".join(ranked))
    useful = len(alphabet) + sum(map(len, rare)) // _LETTERS_PER_SUBWORD
    text, size = rare or counts.words, min(useful, settings.subword_vocab_size)
    train_subwords(settings.subwords, text, size, folder / SUBWORDS, alphabet=alphabet, quiet=True)
    (folder / HEADER).write_bytes(to_json(Model(VERSION, segmenter, stems, classes)))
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
            seen[stem_of(morphemes)] += counts[word]
    return {stem: count for stem, count in seen.most_common() if count >= min_count}
