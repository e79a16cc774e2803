"""Public API: vocabularies. See docs/mlm.md."""

from corpusmill.text.vocab.export import write_tfidf
from corpusmill.text.vocab.vocabularies import Vocabularies

__all__ = ["Vocabularies", "write_tfidf"]
