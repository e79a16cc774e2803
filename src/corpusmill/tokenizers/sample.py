"""Reading a shard of text once, for all tokenizers: its whole alphabet and a sample of words."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.corpora.text.reading import read_sentences, read_span_lines
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.files import read_records, write_records
from corpusmill.formats.text.fates import training_sentences
from corpusmill.hashing import stable_fraction
from corpusmill.normalize import normalize
from corpusmill.records import TextShard
from corpusmill.tokenizers.characters import CharTokenizer

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.05


@dataclass
class LineSample:
    """What is known of some lines."""

    counts: Counter[str] = field(default_factory=Counter)
    """The words of the sampled lines."""
    alphabet: str = ""
    """The characters of all lines, sampled or not."""
    ctc_alphabet: str = ""
    """The same, as `CharTokenizer` sees them."""

    def add(self, other: "LineSample") -> None:
        self.counts.update(other.counts)
        self.alphabet = _distinct(self.alphabet + other.alphabet)
        self.ctc_alphabet = _distinct(self.ctc_alphabet + other.ctc_alphabet)


@dataclass
class Sample:
    training: LineSample = field(default_factory=LineSample)
    held_out: LineSample = field(default_factory=LineSample)


def sample_text(
    shard: TextShard,
    share: float,
    seed: int,
    chars_to_ignore: str | None,
    output: Path,
    cleaning: NormalizeSettings | None = None,
    spoken: Path | None = None,
    sentences: Path | None = None,
    sifted: Path | None = None,
) -> None:
    """Sample `share` of the lines by their content, so that all copies of a line go one way."""
    sample, shard = Sample(), with_transcripts(shard, spoken)
    shard = replace(shard, lines=tuple(sorted(shard.lines)))  # So that no id matters.
    other_words: set[str] = set()
    kept = training_sentences(sifted, sentences) if sifted and sentences else None
    for line in _lines(shard, cleaning, kept):
        draw = stable_fraction("tokenizers", seed, line) / share
        if draw < _HELD_OUT_SHARE:
            sample.held_out.counts.update(line.split())
        elif draw < 1:
            sample.training.counts.update(line.split())
        else:
            other_words.update(line.split())
    characters = CharTokenizer(chars_to_ignore=chars_to_ignore)
    for part, words in (
        (sample.training, other_words.union(sample.training.counts)),
        (sample.held_out, set(sample.held_out.counts)),
    ):
        part.alphabet = _distinct("".join(words))
        part.ctc_alphabet = "".join(characters.extract_vocab(words)[0])
    write_records(output, [sample])
    totals = sample.training.counts.total(), sample.held_out.counts.total()
    log.info("Sampled %d words to train on, and %d to hold out.", *totals)


def read_samples(files: Iterable[Path]) -> Sample:
    """The sum of several shards' samples."""
    total = Sample()
    for file in files:
        for sample in read_records(file, Sample):
            total.training.add(sample.training)
            total.held_out.add(sample.held_out)
    return total


def _lines(
    shard: TextShard, cleaning: NormalizeSettings | None, lines: Iterable[str] | None
) -> Iterable[str]:
    """`lines` are the shard's training sentences, if it was sifted."""
    if lines is None and shard.format == "conllu":
        lines = _treebank_lines(shard)
    elif lines is None:
        if cleaning and shard.lines:  # Patterns are written for transcripts as they stand.
            shard = replace(shard, lines=tuple(clean(line, cleaning) for line in shard.lines))
            cleaning = None
        # Rejected lines are accounted for with the vocabularies.
        lines = (line for line in read_sentences(shard) if isinstance(line, str))
    return (clean(line, cleaning) for line in lines) if cleaning else lines


def _distinct(text: str) -> str:
    return "".join(sorted(set(text)))


def _treebank_lines(shard: TextShard) -> Iterator[str]:
    for span in shard.spans:
        lines = (line for _, line in read_span_lines(span, shard.encoding) if isinstance(line, str))
        for block in ([*own] for has_text, own in groupby(map(str.strip, lines), bool) if has_text):
            yield normalize(_surface_text(block))


def _surface_text(block: Iterable[str]) -> str:
    """A CoNLL-U sentence's `# text`, or else its tokens as they were written."""
    forms, written_up_to = [], 0
    for line in block:
        key, _, value = line.partition("=")
        if "".join(key.split()) == "#text":
            return value
        columns = line.split("\t")
        last = columns[0].rpartition("-")[2]  # A range such as 3-4 is the spelling of both words.
        if len(columns) > 1 and last.isdecimal() and int(last) > written_up_to:
            written_up_to = int(last)
            forms.append(columns[1] + ("" if "SpaceAfter=No" in columns[-1] else " "))
    return "".join(forms)
