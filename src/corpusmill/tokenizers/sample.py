"""Reading a shard of text once, for all tokenizers: its whole alphabet and a sample of words."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from corpusmill.config.datasets import NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.corpora.text.reading import read_sentences, read_span_lines
from corpusmill.corpora.text.sieve import Sieve
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.corpora.text.treebank import read_treebank, written_text
from corpusmill.files import read_records, write_records
from corpusmill.hashing import stable_fraction
from corpusmill.normalize import normalize
from corpusmill.records import Rejection, TextShard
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
    sieve: Sieve | None = None,
) -> None:
    """Sample `share` of the lines by their content, so that all copies of a line go one way."""
    sample, shard = Sample(), with_transcripts(shard, spoken)
    held = _held_out(shard, sieve) if sieve else set()
    if held and shard.lines:  # Cleaning will change them, so they are sifted first.
        lines = (one for one in _sentences(shard) if one not in held)
        shard = replace(shard, lines=tuple(lines))
    shard = replace(shard, lines=tuple(sorted(shard.lines)))  # So that no id matters.
    other_words: set[str] = set()
    for line in _lines(shard, cleaning, held):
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


def _held_out(shard: TextShard, sieve: Sieve) -> set[str]:
    """The sentences of `text.mlm.held_out`. The shard is sifted alone, as for the analyzer."""
    sentences = list(_sentences(shard))
    return {*filter(None, sentences)}.difference(sieve.training_sentences(lambda: sentences))


def _sentences(shard: TextShard) -> Iterator[str]:
    """As they are analysed, with "" after each document."""
    read = read_treebank(shard) if shard.format == "conllu" else read_sentences(shard)
    return (
        one if isinstance(one, str) else getattr(one, "written", "")
        for one in read
        if not isinstance(one, Rejection)
    )


def _lines(shard: TextShard, cleaning: NormalizeSettings | None, held: set[str]) -> Iterator[str]:
    if cleaning and shard.lines:  # Patterns are written for transcripts as they stand.
        shard, cleaning = replace(shard, lines=tuple(clean(s, cleaning) for s in shard.lines)), None
    # Rejected lines are accounted for with the vocabularies.
    for line in _treebank_lines(shard, held) if shard.format == "conllu" else _sentences(shard):
        if line not in held:
            yield clean(line, cleaning) if cleaning else line


def _distinct(text: str) -> str:
    return "".join(sorted(set(text)))


def _treebank_lines(shard: TextShard, held: set[str]) -> Iterator[str]:
    for span in shard.spans:
        lines = (line for _, line in read_span_lines(span, shard.encoding) if isinstance(line, str))
        for block in ([*own] for has_text, own in groupby(map(str.strip, lines), bool) if has_text):
            if not (held and written_text(block) in held):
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
