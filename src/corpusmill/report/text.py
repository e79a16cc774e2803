"""The figures of the text corpora and the masked-LM items, and samples of both."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpusmill.files import read_json
from corpusmill.formats.analyses import Analyses
from corpusmill.report.morphemes import Sentences, Word, item_words
from corpusmill.report.rejections import Reason, faults, reasons_of
from corpusmill.text.mlm.reader import Index, ItemReader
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


@dataclass(frozen=True)
class Passage:
    """The start of a sentence or an item."""

    number: int
    words: list[Word]
    length: int
    """Of the whole, in words."""
    is_whole: bool


def text_figures(totals: dict[str, int], rejected: Path) -> TextFigures:
    reasons = reasons_of(rejected)
    return TextFigures(
        documents=totals["documents"],
        sentences=totals["sentences"],
        words=totals["words"],
        positions=totals["positions"],
        rejected=sum(reason.count for reason in faults(reasons)),
        rejections=reasons,
    )


def mlm_figures(folder: Path) -> dict[str, Any]:
    """The folder's own summary, with the rates that the config asked for."""
    wanted = Index.load(folder).masking.model_dump()
    return read_json(folder / "summary.json") | {"masking_settings": wanted}


def sample_sentences(shards: list[Path], vocab: Vocabularies) -> list[Passage]:
    """Evenly spaced sentences of the first shard that has any."""
    sentences = next(filter(len, (Sentences(Analyses.load(shard), vocab) for shard in shards)))
    return [_passage(n, sentences[n], _SENTENCE_WORDS) for n in _spread(len(sentences), _SENTENCES)]


def sample_items(folder: Path, vocab: Vocabularies) -> list[Passage]:
    """Training items, as `MlmDataset` gives them in epoch 0."""
    index = Index.load(folder)
    reader = ItemReader(folder, index, "train", index.seed)
    numbers = _spread(len(reader), _ITEMS)
    return [
        _passage(number, item_words(item, vocab), _ITEM_POSITIONS)
        for number, item in zip(numbers, reader.masked(numbers, 0), strict=True)
    ]


def _passage(number: int, words: list[Word], limit: int) -> Passage:
    shown, room = [], _PASSAGE_MORPHEMES
    for word in words[:limit]:
        if room > 0:
            shown.append(replace(word, morphemes=word.morphemes[:room]))
            room -= len(word.morphemes)
    return Passage(number, shown, len(words), shown == words)


def _spread(total: int, wanted: int) -> list[int]:
    return sorted({total * (2 * part + 1) // (2 * wanted) for part in range(wanted)})
