"""Tokenizer settings."""

from typing import Literal

import regex
from pydantic import Field, field_validator

from corpusmill.config.base import Section

TokenizerKind = Literal["char", "sentencepiece", "youtokentome"]


class TokenizerSettings(Section):
    kinds: tuple[TokenizerKind, ...] = ("char", "sentencepiece")
    """The tokenizers to train. `youtokentome` needs the extra of that name."""
    vocab_size: int = Field(500, ge=1, le=1_000_000)
    """Pieces in a subword vocabulary, special tokens included. It shrinks if the text cannot fill
    it, and grows if the alphabet does not fit."""
    algorithm: Literal["unigram", "bpe"] = "unigram"
    """SentencePiece's. icefall's `lang_bpe` models are `unigram`, despite their name."""
    chars_to_ignore: str | None = None
    """A regular expression for what `char` deletes from text. Unset: common punctuation, but not
    an apostrophe inside a word. `""` deletes nothing."""
    training_mb: float = Field(10, gt=0)
    """Subwords are learned from a sample of at most about this much text from each corpus."""

    @field_validator("chars_to_ignore")
    @classmethod
    def _is_pattern(cls, pattern: str | None) -> str | None:
        try:
            regex.compile(pattern or "")
        except regex.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
        return pattern
