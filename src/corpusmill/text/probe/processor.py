"""What takes a model from raw text to its batches: an analyzer and vocabularies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor

from corpusmill.config.text.probe import TYPED_MASK
from corpusmill.files import files_under, write_bytes
from corpusmill.records import Analysis
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.encoder import Encoder
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.loading import load_analyzer
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import MSK, UNK

VOCAB, ANALYZER = "vocab", "analyzer"


@dataclass(frozen=True)
class Guess:
    stem: str
    probability: float


class TextProcessor:
    """`analyzer` is a saved one's folder, or the user's own, which cannot be saved.

    With none, a typed word is read as the longest known stem that it starts with.
    """

    def __init__(self, schema: Schema, vocab: Path, analyzer: Analyzer | Path | None) -> None:
        self._encoder = Encoder.of(schema, Vocabularies.load(vocab))
        folders = {VOCAB: vocab}
        if isinstance(analyzer, Path):
            folders[ANALYZER], analyzer = analyzer, load_analyzer(analyzer)
        self.analyzer = analyzer or _StemMatcher(self._encoder.vocabularies)
        # They are read now, because a later build may replace them while the model trains.
        self._files = {
            name / file.relative_to(folder): file.read_bytes()
            for name, folder in folders.items()
            for file in files_under(folder)
        }

    def __call__(self, texts: str | Sequence[str]) -> Batch:
        """An item for each text, cut to `max_seq_len`, with each `<MSK>` to be predicted."""
        return collate(
            [self._item(text) for text in ([texts] if isinstance(texts, str) else texts)]
        )

    def save(self, folder: Path) -> None:
        for name, content in self._files.items():
            write_bytes(folder / name, content)

    def guesses(self, stem_logits: Tensor, count: int) -> list[list[Guess]]:
        stems, guesses = self._encoder.vocabularies.reduced_stems, []
        for row in stem_logits.float().softmax(dim=1).cpu().numpy():
            ranked = np.argsort(-row, kind="stable")
            best = ranked[~stems.is_special[ranked]][:count]
            guesses.append([Guess(stems.names[id_], round(float(row[id_]), 6)) for id_ in best])
        return guesses

    def _item(self, text: str) -> Item:
        first, *others = self.analyzer.analyse_sentences(TYPED_MASK.split(text))
        words, hidden = list(first), []
        for part in others:
            hidden.append(len(words))
            words += [Analysis(MSK, (MSK,)), *part]
        return self._encoder.encode(words, mask=hidden)


class _StemMatcher(Analyzer):
    """Stands in for the analyzer of a treebank or a parsed corpus, which is not at hand."""

    def __init__(self, vocabularies: Vocabularies) -> None:
        stems = vocabularies.reduced_stems
        rarest_first = [stems.names[id_] for id_ in np.argsort(stems.counts, kind="stable")]
        self._stems = {name.partition(":")[2].lstrip("▁"): name for name in rarest_first}

    def analyse_words(self, words: list[str]) -> list[Analysis]:
        return [Analysis(stem.partition(":")[0], (stem,)) for stem in map(self._stem, words)]

    def _stem(self, word: str) -> str:
        starts = (word[:end] for end in range(len(word), 0, -1))
        return next((self._stems[start] for start in starts if start in self._stems), UNK)
