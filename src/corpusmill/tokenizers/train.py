"""Training one tokenizer on the shards' samples, and measuring it."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from corpusmill.config.tokenizers import TokenizerKind
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.symbols import write_symbols
from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.tokenizers.sample import Part, Sample, read_samples
from corpusmill.tokenizers.subwords import Algorithm, SubwordKind, train_subwords

log = logging.getLogger(__name__)

_STATS_VERSION = 1
_NEVER_SEEN = "\U0010ffff"  # A noncharacter.


class _Trained(NamedTuple):
    vocab_size: int
    encode_as_new: Callable[[str], list[int]]
    """The alphabet covers the held-out lines too. So that they stand for new text, this treats the
    characters that only they contain as unknown."""
    unk_token_id: int


def train_tokenizer(
    kind: TokenizerKind,
    samples: list[Path],
    output: Path,
    vocab_size: int = 0,
    algorithm: Algorithm = "bpe",
    chars_to_ignore: str | None = None,
) -> None:
    """Write a tokenizer's folder, with stats.json."""
    sample = read_samples(samples)
    if not sample.training.counts:  # Too little text to hold any out.
        sample.training.add(sample.held_out)
        sample.held_out = Part()
    if not sample.training.alphabet:
        raise UserError("The corpora have no text to train tokenizers on.")
    output.mkdir()
    if kind == "char":
        trained = _train_characters(sample, chars_to_ignore, output)
    else:
        trained = _train_subwords(sample, kind, vocab_size, algorithm, output)
    stats = _measure(sample, trained)
    sizes = {"vocab_size": trained.vocab_size, "requested_vocab_size": vocab_size or None}
    write_json(output / "stats.json", {"version": _STATS_VERSION, "kind": kind, **sizes, **stats})
    log.info(
        "Trained %s: %d tokens, %.2f to a word.", kind, trained.vocab_size, stats["tokens_per_word"]
    )


def _train_characters(sample: Sample, chars_to_ignore: str | None, folder: Path) -> _Trained:
    def tokenizer(alphabet: str) -> CharTokenizer:
        vocabulary = {letter: number for number, letter in enumerate(sorted(set(alphabet)))}
        return CharTokenizer(vocab_dict=vocabulary, chars_to_ignore=chars_to_ignore)

    whole = tokenizer(sample.training.ctc_alphabet + sample.held_out.ctc_alphabet)
    whole.save(folder)
    write_symbols(folder / "tokens.txt", whole.decode(range(whole.vocab_size)))
    without_held_out = tokenizer(sample.training.ctc_alphabet)
    return _Trained(whole.vocab_size, without_held_out.encode, without_held_out.unk_token_id)


def _train_subwords(
    sample: Sample, kind: SubwordKind, vocab_size: int, algorithm: Algorithm, folder: Path
) -> _Trained:
    seen, held_out = sample.training.alphabet, sample.held_out.alphabet
    text = sample.training.counts or list(seen)
    model = train_subwords(
        kind, text, vocab_size, folder, alphabet=seen + held_out, algorithm=algorithm
    )
    new = dict.fromkeys(map(ord, set(held_out) - set(seen)), _NEVER_SEEN)
    return _Trained(
        model.vocab_size, lambda word: model.encode(word.translate(new)), model.unk_token_id
    )


def _measure(sample: Sample, trained: _Trained) -> dict[str, float]:
    words = sample.held_out.counts or sample.training.counts
    tokens = unknowns = 0
    for word, count in words.items():
        ids = trained.encode_as_new(word)
        tokens += count * len(ids)
        unknowns += count * ids.count(trained.unk_token_id)
    return {
        "tokens_per_word": round(tokens / max(words.total(), 1), 4),
        "unknown_rate": round(unknowns / max(tokens, 1), 6),
        "held_out": bool(sample.held_out.counts),
        "measured_words": words.total(),
        "trained_words": sample.training.counts.total(),
    }
