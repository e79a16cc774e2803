"""Writing analysed text in KinyaBERT's parsed format, scored by IDF or by TF-IDF."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.files import atomic
from corpusmill.formats.arrays import Ints, offsets_of, split_rows
from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import KEPT
from corpusmill.formats.text.parsed import (
    ParsedReader,
    blocks_of_lines,
    format_numbers,
    format_types,
)
from corpusmill.text.sifting.parts import Parts
from corpusmill.text.vocab.vocabularies import Vocabularies

log = logging.getLogger(__name__)

Floats = NDArray[np.float64]
Range = tuple[float, float]

_BLOCKS_IN_A_PART = 64
_PASSAGE_SENTENCES = 2000
_STEEPNESS = 8.0


@dataclass(frozen=True)
class _Passage:
    """Sentences of one document."""

    document: int
    sentence_lengths: Ints
    morphemes: list[str]
    first_stems: list[str]
    probabilities: Floats
    scores: Floats


def export_parsed(
    tfidf_range: Range | None, analyses: list[Path], sifted: Path | None, vocab: Path, output: Path
) -> None:
    """Write one corpus. A `parsed` corpus keeps its ids and scores."""
    vocabularies = Vocabularies.load(vocab)

    def read() -> Iterator[_Passage]:
        return _passages((Parts(folder, sifted).of(*KEPT) for folder in analyses), vocabularies)

    documents = _write(read, output, tfidf_range)
    log.info("Wrote %d documents.", documents)


def write_tfidf(
    source: str | PathLike[str], target: str | PathLike[str], tfidf_range: Range = (0.01, 0.24)
) -> None:
    """Copy a parsed file, turning each word's score, taken as an IDF, into its TF-IDF.

    Values from `tfidf_range[0]` to `tfidf_range[1]` are squashed into 0 to 1.
    """
    if tfidf_range[0] >= tfidf_range[1]:
        raise UserError(f"tfidf_range is {tfidf_range}; its first value must be the lower.")
    with atomic(Path(target)) as draft:
        _write(lambda: _passages(_read_parts(Path(source))), draft, tfidf_range)


def _write(read: Callable[[], Iterator[_Passage]], path: Path, tfidf_range: Range | None) -> int:
    """A second reader counts each document's stems ahead, so that none is held in memory."""
    document_of = attrgetter("document")
    stem_counts = (
        Counter(stem for passage in passages for stem in passage.first_stems)
        for _, passages in groupby(read(), document_of)
    )
    documents = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for _, passages in groupby(read(), document_of):
            counts = next(stem_counts) if tfidf_range else Counter()
            words = counts.total()
            for passage in passages:
                scores = passage.scores
                if tfidf_range:
                    uses = np.array([counts[stem] for stem in passage.first_stems])
                    scores = _squash(scores * uses / words, *tfidf_range)
                file.writelines(_lines(passage, scores))
            file.write("\n")
            documents += 1
    return documents


def _squash(values: Floats, low: float, high: float) -> Floats:
    """KinyaBERT's sigmoid to the 8th power, in logarithms so that nothing overflows."""
    with np.errstate(invalid="ignore"):  # A score that is not a number stays so.
        return np.exp(-_STEEPNESS * np.logaddexp(0, -_STEEPNESS * (values - low) / (high - low)))


def _lines(passage: _Passage, scores: Floats) -> Iterator[str]:
    fields = format_numbers(passage.probabilities), format_numbers(scores), passage.morphemes
    words = list(map("/".join, zip(*fields, strict=True)))
    return ("; ".join(row) + "\n" for row in split_rows(words, passage.sentence_lengths))


def _passages(shards: Iterable[Analyses], vocab: Vocabularies | None = None) -> Iterator[_Passage]:
    document = 0
    for text in shards:
        first_stems = text.stems[offsets_of(text.stem_lengths)[:-1]]
        ids, scores, score_indexes = text.names, text.numbers, text.scores
        if vocab and not text.numbered:
            ids, scores = _ids(text, vocab), _type_idf(text, vocab, first_stems)
            score_indexes = text.words
        morphemes = np.array(format_types(text, ids), object)
        stem_names = np.array(text.names["stems"], object)[first_stems]
        document_ends = set(text.document_offsets.tolist())
        cuts = sorted(
            {*document_ends, *range(0, text.sentences, _PASSAGE_SENTENCES), text.sentences}
        )
        for first, end in pairwise(cuts):
            offsets = text.sentence_offsets[first : end + 1]
            words = slice(offsets[0], offsets[-1])
            types = text.words[words]
            named = morphemes[types].tolist(), stem_names[types].tolist()
            numbers = text.numbers[text.probabilities[words]], scores[score_indexes[words]]
            yield _Passage(document, np.diff(offsets), *named, *numbers)
            document += end in document_ends


def _ids(text: Analyses, vocab: Vocabularies) -> dict[str, list[str]]:
    return {
        kind: list(map(str, getattr(vocab, kind).encode(names).tolist()))
        for kind, names in text.names.items()
    }


def _type_idf(text: Analyses, vocab: Vocabularies, first_stems: Ints) -> Floats:
    assert vocab.idf is not None, "a build's vocabularies always have it"
    return vocab.idf[vocab.stems.encode(text.names["stems"])][first_stems]


def _read_parts(path: Path) -> Iterator[Analyses]:
    """The file in parts of bounded size, none of which starts with a blank line."""
    reader, line = ParsedReader(), 1
    with path.open(encoding="utf-8", errors="replace") as file:
        for number, block in enumerate(blocks_of_lines(file), 1):
            if number % _BLOCKS_IN_A_PART == 0 and block.partition("\n")[0].strip():
                yield reader.finish()
                reader = ParsedReader()
            line, problems = reader.add_lines(block, line)
            if problems:
                raise UserError(f"{path}:{min(problems)}: {problems[min(problems)]}")
    yield reader.finish()
