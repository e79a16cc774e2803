"""`corpusmill segment`: the morphemes of a text's words, spelt as the text spells them."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

from corpusmill.corpora.files.lines import READ_ERRORS, open_bytes
from corpusmill.errors import UserError
from corpusmill.files import refuse_to_replace, write_bytes
from corpusmill.formats.plain_text import as_text
from corpusmill.normalize import fold, tokens, written_words
from corpusmill.text.morphology.induction import learn_segmenter, rank_words


def segment_file(text: Path, table: Path, encoding: str, max_words: int, seed: int) -> str:
    """Write a row for each distinct word, in order of appearance, and return a tally."""
    written = _read_words(text, encoding)
    refuse_to_replace(table, [text])
    parts = {word: tokens(fold(word)) for word in written}
    counts: Counter[str] = Counter()
    for word, count in written.items():
        for token in parts[word]:
            counts[token] += count
    sample = {word: counts[word] for word in rank_words(counts)[:max_words]}
    cuts = dict(zip(counts, learn_segmenter(sample, seed).split(list(counts)), strict=True))
    rows = {
        word: _as_written(word, [morpheme.text for token in own for morpheme in cuts[token]])
        for word, own in parts.items()
    }
    lines = "".join(f"{word}\t{' '.join(morphemes)}\n" for word, morphemes in rows.items())
    write_bytes(table.resolve(), lines.encode())
    total = sum(map(len, rows.values()))
    return f"Cut {len(written):,} distinct words into {total:,} morphemes: {table}"


def _as_written(word: str, morphemes: list[str]) -> list[str]:
    """Cut `word` where `morphemes` cut its folded form, which may have another length."""

    def folded_length(end: int) -> int:
        return len(fold(word[:end]))

    offsets = set(accumulate(map(len, morphemes[:-1])))
    if sum(map(len, morphemes)) != len(word):
        places = range(1, len(word))
        ends = {bisect_right(places, offset, key=folded_length) for offset in offsets}
        offsets = {end for end in ends if folded_length(end) in offsets}
    return [word[start:end] for start, end in pairwise([0, *sorted(offsets), len(word)])]


def _read_words(path: Path, encoding: str) -> Counter[str]:
    words: Counter[str] = Counter()
    advice = (
        f"{path} is not {encoding.upper()} text. Give its --encoding, such as cp1252 or utf-16."
    )
    try:
        with as_text(open_bytes(path), encoding) as file:
            for line in file:
                if "\0" in line:
                    raise UserError(advice)
                words.update(written_words(line.lstrip("\ufeff")))
    except UnicodeError as error:
        raise UserError(advice) from error
    except (*READ_ERRORS, LookupError) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from error
    if not words:
        raise UserError(f"{path} has no words.")
    return words
