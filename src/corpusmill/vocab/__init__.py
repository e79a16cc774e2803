"""Vocabularies of tags, stems, slots, affixes and affix sets, in KinyaBERT's layouts."""

from corpusmill.vocab.export import write_tfidf
from corpusmill.vocab.vocabularies import Vocabularies

__all__ = ["Vocabularies", "write_tfidf"]
