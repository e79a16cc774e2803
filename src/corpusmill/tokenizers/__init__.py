"""Tokenizers: characters for CTC, and subwords with SentencePiece or YouTokenToMe."""

from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.tokenizers.subwords import Subwords, load_subwords, train_subwords

__all__ = ["CharTokenizer", "Subwords", "load_subwords", "train_subwords"]
