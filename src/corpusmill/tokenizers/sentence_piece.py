"""SentencePiece models laid out as icefall's `lang_bpe` folders are."""

import io
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import sentencepiece

from corpusmill.errors import UserError
from corpusmill.formats.symbols import write_symbols
from corpusmill.normalize import normalize

_SURROGATES = range(0xD800, 0xE000)
_ERRORS_ONLY = 2
_CANDIDATES_PER_PIECE = 10
_MIN_CANDIDATES = 5000


def load_processor(file: Path | str) -> sentencepiece.SentencePieceProcessor:
    try:
        return sentencepiece.SentencePieceProcessor(model_file=str(file))
    except (OSError, RuntimeError) as error:
        raise UserError(f"Cannot load {file} as a SentencePiece model: {error}") from error


def symbols_of(model: sentencepiece.SentencePieceProcessor) -> list[str]:
    """Every piece, by id."""
    return model.id_to_piece(list(range(len(model))))


class SentencePiece:
    FILE = "bpe.model"
    SPECIAL_TOKENS = 3

    def __init__(self, file: Path) -> None:
        self._model = load_processor(file)
        self.vocab_size: int = self._model.vocab_size()
        self.unk_token_id: int = self._model.unk_id()

    @classmethod
    def train(
        cls,
        counts: Mapping[str, int],
        letters: Sequence[str],
        vocab_size: int,
        folder: Path,
        algorithm: str,
    ) -> Self:
        sentencepiece.set_min_log_level(_ERRORS_ONLY)
        # No file is named here, because the model would store its path.
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=_weighted_rows(counts),
            input_format="tsv",
            model_writer=proto,
            model_type=algorithm,
            vocab_size=vocab_size,
            hard_vocab_limit=False,
            # Unigram training prunes its candidates in rounds, by default from a million.
            seed_sentencepiece_size=max(_CANDIDATES_PER_PIECE * vocab_size, _MIN_CANDIDATES),
            shrinking_factor=0.6,
            character_coverage=1.0,
            required_chars="".join(letters),
            normalizer=_normalizer(letters),
            # Unlike user-defined symbols, these are never produced by text that spells them.
            control_symbols=["<blk>", "<sos/eos>"],
            unk_id=2,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,  # The count is stored in the model, and changes its sums.
        )
        (folder / cls.FILE).write_bytes(proto.getvalue())
        model = cls(folder / cls.FILE)
        write_symbols(folder / "tokens.txt", symbols_of(model._model))
        return model

    def pieces(self, text: str) -> list[str]:
        return self._model.encode(text, out_type=str)

    def encode(self, text: str) -> list[int]:
        return self._model.encode(text)

    def decode(self, ids: Sequence[int]) -> str:
        return self._model.decode(list(map(int, ids)))


def _weighted_rows(counts: Mapping[str, int]) -> Iterator[str]:
    """`text<TAB>count` rows. A repeated word is written twice, because the unigram trainer draws
    its candidate pieces from strings that recur in the rows, whatever their counts."""
    for word, count in counts.items():
        pairs, odd = divmod(count, 2)
        if pairs:
            yield f"{word} {word}\t{pairs}"
        if odd:
            yield f"{word}\t1"


def _normalizer(letters: Sequence[str]) -> sentencepiece.SentencePieceNormalizer:
    """`normalize` as rules inside the model, so that any program can give it raw text.

    The default rules, NFKC, would cut words at U+200C, which is ordinary Persian spelling.
    """
    plane = (chr(code) for code in range(1, 0x10000) if code not in _SURROGATES)
    rules = {c: " " if c.isspace() else normalize(c) for c in plane}
    rules |= {unicodedata.normalize("NFD", letter): letter for letter in letters}
    return sentencepiece.SentencePieceNormalizer(
        norm_map=[(old, new) for old, new in rules.items() if old != new],
        add_dummy_prefix=True,
        escape_whitespaces=True,
        remove_extra_whitespaces=True,
    )
