"""`corpusmill segment`: the morphemes of a text's words, spelt as the text spells them."""

import io
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

from corpusmill.corpora.lines import READ_ERRORS, open_bytes
from corpusmill.errors import UserError
from corpusmill.files import atomic
from corpusmill.morphology.induction import learn_segmenter, rank_words
from corpusmill.normalize import fold, tokens, written_words


def segment_file(text: Path, table: Path, encoding: str, max_words: int, seed: int) -> str:
    """Write a row for each distinct word, in order of appearance, and return a tally."""
    if table.is_dir() or (table.exists() and text.exists() and table.samefile(text)):
        raise UserError(f"{table} is a folder or the text itself. Name a new file for the output.")
    written = _read_words(text, encoding)
    parts = {word: tokens(fold(word)) for word in written}
    counts: Counter[str] = Counter()
    for word, count in written.items():
        for token in parts[word]:
            counts[token] += count
    sample = {word: counts[word] for word in rank_words(counts)[:max_words]}
    cuts = dict(zip(counts, learn_segmenter(sample, seed).split(list(counts)), strict=True))
    total = 0
    with atomic(table) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for word, word_tokens in parts.items():
            morphemes = as_written(word, [m.text for token in word_tokens for m in cuts[token]])
            file.write(f"{word}\t{' '.join(morphemes)}\n")
            total += len(morphemes)
    return f"Cut {len(written):,} distinct words into {total:,} morphemes: {table}"


def as_written(word: str, morphemes: list[str]) -> list[str]:
    """Cut `word` where `morphemes` cut its folded form, which may have another length."""
    offsets = list(accumulate(map(len, morphemes[:-1])))
    if sum(map(len, morphemes)) != len(word):
        places = {len(fold(word[:end])): end for end in range(1, len(word))}
        offsets = [places[offset] for offset in offsets if offset in places]
    return [word[start:end] for start, end in pairwise([0, *sorted(offsets), len(word)])]


def _read_words(path: Path, encoding: str) -> Counter[str]:
    words: Counter[str] = Counter()
    advice = (
        f"{path} is not {encoding.upper()} text. Give its --encoding, such as cp1252 or utf-16."
    )
    try:
        with io.TextIOWrapper(open_bytes(path), encoding) as file:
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
