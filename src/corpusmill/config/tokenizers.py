"""Tokenizer settings."""

from typing import Literal

from corpusmill.config.base import Section


class TokenizerSettings(Section):
    kinds: tuple[Literal["char", "sentencepiece", "youtokentome"], ...] = ("char", "sentencepiece")
    """The tokenizers to train."""
