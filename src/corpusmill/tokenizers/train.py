"""Training one tokenizer on the shards' samples, and measuring it."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from corpusmill.config.tokenizers import TokenizerKind
from corpusmill.errors import UserError
from corpusmill.files import read_json, write_json
from corpusmill.formats.symbols import read_symbols, write_symbols
from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.tokenizers.sample import LineSample, Sample, read_samples
from corpusmill.tokenizers.subwords import Algorithm, SubwordKind, load_subwords, train_subwords
from corpusmill.wording import first_few
from corpusmill.workflow.messages.unfrozen import changed_ids, unfrozen
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_STATS_VERSION = 1
_MAX_GROWTH = 1.2
_MOST_NAMED = 10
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
    earlier: Path | None = None,
) -> Outcome:
    """Write a tokenizer's folder, with stats.json."""
    sample = read_samples(samples)
    if not sample.training.counts:  # Too little text to hold any out.
        sample.training.add(sample.held_out)
        sample.held_out = LineSample()
    if not sample.training.alphabet:
        raise UserError(
            "The corpora have no text to train tokenizers on. Transcripts that look wrong do not "
            "count, unless speech.align.drop_suspect is false."
        )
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
    changed = earlier and changed_ids(read_symbols(earlier), read_symbols(output))
    return unfrozen(f"In tokenizers/{kind}, {changed}") if changed else Outcome()


def reuse_tokenizer(kind: TokenizerKind, frozen: Path, samples: list[Path], output: Path) -> None:
    """Copy a frozen tokenizer, and warn if the text has outgrown it."""
    shutil.copytree(frozen, output)
    sample, then = read_samples(samples), read_json(frozen / "stats.json")
    model = CharTokenizer.load(frozen) if kind == "char" else load_subwords(frozen)
    now = _measure(sample, _Trained(model.vocab_size, model.encode, model.unk_token_id))
    letters = sorted(set(sample.training.alphabet + sample.held_out.alphabet))
    misfits = []
    if unknown := [letter for letter in letters if model.unk_token_id in model.encode(letter)]:
        misfits.append(f"it has no token for {first_few(map(repr, unknown), _MOST_NAMED)}")
    per_word, at_first = now["tokens_per_word"], then["tokens_per_word"]
    if kind != "char" and per_word > _MAX_GROWTH * at_first:
        misfits.append(f"a word takes {per_word:.1f} tokens, up from {at_first:.1f}")
    if misfits:
        log.warning(
            "New text fits the frozen tokenizer `%s` badly: %s. To learn it anew, delete %s.",
            *(kind, ", and ".join(misfits), frozen),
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
