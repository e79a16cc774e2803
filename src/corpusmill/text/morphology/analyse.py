"""Analysing one shard of text."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

from corpusmill.corpora.text.reading import read_sentences
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.corpora.text.treebank import read_treebank
from corpusmill.errors import UserError
from corpusmill.formats.rejections import portable, read_rejections, write_rejections
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.formats.text.sentences import SentenceFile
from corpusmill.formats.text.written import Sentence, note_unanalysed, noting_written
from corpusmill.records import Analysis, Rejection, TextShard
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.loading import open_analyzer

log = logging.getLogger(__name__)

_BATCH_SENTENCES = 20_000
_NO_ANALYSIS = "no_analysis"
_TAG = re.compile(r"[^\t\r\n]+")
_STEM = re.compile(r"[^:\s]+:[^\t\r\n]+")
_AFFIX = re.compile(r"[^:\s]+:[^:\s]+:[^\t\r\n]*")

Sentences = Iterator[list[Analysis] | Rejection]


def analyse_text(
    shard: TextShard,
    output: Path,
    trained: Path | None = None,
    model: Path | None = None,
    import_path: Path | None = None,
    corpus_path: Path | None = None,
    spoken: Path | None = None,
    sentences: Path | None = None,
) -> None:
    """Write a shard's analyses: a treebank's own, or those of the one analyzer that is given."""
    analysed = _sentences(with_transcripts(shard, spoken), sentences, model or trained, import_path)
    rejections: list[Rejection] = []
    unanalysed: list[int] = []

    def kept(note: Callable[[str], None]) -> Iterator[list[Analysis]]:
        numbers = count()
        for sentence in analysed:
            if isinstance(sentence, Rejection):
                rejections.append(sentence)
                if sentence.reason == _NO_ANALYSIS:
                    unanalysed.append(next(numbers))
                continue
            if isinstance(sentence, Sentence):
                note(sentence.written)
                next(numbers)
            yield sentence

    with noting_written(output) as note:
        text = gather_analyses(kept(note))
    text.save(output)
    note_unanalysed(output, unanalysed)
    write_rejections(output / "rejected.tsv", portable(rejections, corpus_path))
    log.info(
        "Analysed %d words in %d sentences; rejected %d sentences.",
        *(len(text.words), text.sentences, len(rejections)),
    )


def _sentences(
    shard: TextShard, cleaned: Path | None, model: Path | None, import_path: Path | None
) -> Sentences:
    """The analyzer is freed with the last one, before the shard's tables are made."""
    if (analyzer := open_analyzer(model, import_path)) is None:
        return read_treebank(shard)
    analyse = partial(_checked, analyzer) if import_path else analyzer.analyse_sentences
    if not cleaned:
        return _analysed(shard, read_sentences(shard), analyse)
    rejections = read_rejections(cleaned / "rejected.tsv")
    return _analysed(shard, chain(rejections, SentenceFile(cleaned).with_blanks()), analyse)


def _analysed(
    shard: TextShard,
    records: Iterator[str | Rejection],
    analyse: Callable[[list[str]], Iterable[list[Analysis]]],
) -> Sentences:
    while batch := list(islice(records, _BATCH_SENTENCES)):
        texts = [record for record in batch if record and isinstance(record, str)]
        results = iter(analyse(texts))
        for record in batch:
            if isinstance(record, Rejection):
                yield record
            elif not record:
                yield []
            else:
                yield Sentence(next(results), record) or Rejection(
                    "", shard.name, _NO_ANALYSIS, record
                )


def _checked(analyzer: Analyzer, texts: list[str]) -> list[list[Analysis]]:
    """The analyses, with a message for whatever a user's own analyzer gets wrong."""
    name = type(analyzer).__name__
    results = [list(words) for words in analyzer.analyse_sentences(texts)]
    if len(results) != len(texts):
        raise UserError(
            f"{name}.analyse_sentences gave {len(results)} results for {len(texts)} sentences. "
            "It must give one for each."
        )
    for word in {id(word): word for words in results for word in words}.values():
        if not _is_valid(word):
            raise UserError(
                f"{name} gave {word!r}. A word's analysis is Analysis(tag, stems, affixes), with "
                "tuples of one or more `GROUP:text` stems and of any `GROUP:slot:text` affixes."
            )
    return results


def _is_valid(word: object) -> bool:
    return (
        isinstance(word, Analysis)
        and _all_match(_TAG, (word.tag,))
        and _all_match(_STEM, word.stems)
        and _all_match(_AFFIX, word.affixes)
        and bool(word.stems)
    )


def _all_match(pattern: re.Pattern[str], names: object) -> bool:
    return isinstance(names, tuple) and all(
        isinstance(name, str) and pattern.fullmatch(name) for name in names
    )
