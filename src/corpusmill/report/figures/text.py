"""The figures of the text corpora and the masked-LM items, and samples of both."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_json
from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import KEPT
from corpusmill.formats.text.written import repeated_share, spread, written_samples
from corpusmill.report.direction import Direction, direction_of, runs
from corpusmill.report.figures.rejections import Reason, faults, reasons_of
from corpusmill.report.samples.morphemes import GlossedWord, Sentences, item_words, joined, text_of
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.text.sifting.parts import Parts
from corpusmill.text.vocab.vocabularies import Vocabularies

_SENTENCES, _SENTENCE_WORDS = 4, 24
_ITEMS, _ITEM_POSITIONS = 2, 64
_PASSAGE_MORPHEMES = 200  # In a script without spaces, one word is a clause in many subwords.


@dataclass(frozen=True)
class TextFigures:
    documents: int
    sentences: int
    words: int
    positions: int
    rejected: int
    rejections: list[Reason]
    repeated_share: float | None = None
    """Of the sentences, those that repeat an earlier one. None for a `parsed` corpus."""
    repeats_dropped: int = 0
    """The other figures are of the text without these, or any other that was dropped."""


@dataclass(frozen=True)
class MorphemeSample:
    """The start of a sentence or an item."""

    number: int
    words: list[GlossedWord]
    length: int
    """Of the whole, in words."""
    is_whole: bool
    written: str = ""

    @property
    def direction(self) -> Direction:
        return direction_of(self.written or " ".join(map(text_of, joined(self.words))))

    @property
    def runs(self) -> list[tuple[Direction, list[list[GlossedWord]]]]:
        """Its written words, each of one or more positions, in runs of one direction."""
        words = joined(self.words)
        rest = iter(words)
        lengths = runs([*map(text_of, words)], self.direction)
        return [(direction, [*islice(rest, length)]) for direction, length in lengths]


def text_figures(
    totals: dict[str, int], rejected: Path, shards: list[Path], sifted: Path | None = None
) -> TextFigures:
    reasons = reasons_of(rejected)
    return TextFigures(
        documents=totals["documents"],
        sentences=totals["sentences"],
        words=totals["words"],
        positions=totals["positions"],
        rejected=sum(reason.count for reason in faults(reasons)),
        rejections=reasons,
        repeated_share=repeated_share(shards, kept=partial(_is_kept, sifted) if sifted else None),
        repeats_dropped=totals.get("dropped", 0),
    )


def sifted_figures(sifted: Path) -> dict[str, Any]:
    corpora = read_json(sifted / "summary.json")
    return {name: one for name, one in corpora.items() if one["dropped"] or one["repairs"]}


def mlm_figures(folder: Path) -> dict[str, Any]:
    """The folder's own summary, with the rates that the config asked for."""
    wanted = MlmIndex.load(folder).masking.model_dump()
    return read_json(folder / "summary.json") | {"masking_settings": wanted}


def sample_sentences(
    shards: list[Path], vocab: Vocabularies, sifted: Path | None = None
) -> list[MorphemeSample]:
    """Evenly spaced sentences of the first shard that keeps any."""
    for shard in shards:
        sentences, is_kept = Sentences(Analyses.load(shard), vocab), _is_kept(sifted, shard)
        kept = [one for one in written_samples(shard, len(sentences)).items() if is_kept[one[0]]]
        if kept:
            return [
                replace(_passage(number, sentences[number], _SENTENCE_WORDS), written=written)
                for number, written in (kept[place] for place in spread(len(kept), _SENTENCES))
            ]
    return []


def sample_items(folder: Path, vocab: Vocabularies) -> list[MorphemeSample]:
    """Training items, as `MlmDataset` gives them in epoch 0."""
    index = MlmIndex.load(folder)
    reader = ItemReader(folder, index, "train", index.seed)
    numbers = spread(len(reader), _ITEMS)
    return [
        _passage(number, item_words(item, vocab), _ITEM_POSITIONS)
        for number, item in zip(numbers, reader.masked(numbers, 0), strict=True)
    ]


def _is_kept(sifted: Path | None, shard: Path) -> NDArray[np.bool_]:
    return np.isin(Parts(shard, sifted).fates, KEPT)


def _passage(number: int, words: list[GlossedWord], limit: int) -> MorphemeSample:
    shown, room = [], _PASSAGE_MORPHEMES
    for word in words[:limit]:
        if room > 0:
            shown.append(replace(word, morphemes=word.morphemes[:room]))
            room -= len(word.morphemes)
    return MorphemeSample(number, shown, len(words), shown == words)
