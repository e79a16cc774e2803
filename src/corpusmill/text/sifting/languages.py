"""Choosing the text from which a corpus's language is learned."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress

import numpy as np

from corpusmill.corpora.text.randomness import lowest_hashed
from corpusmill.corpora.text.reading import read_sentences
from corpusmill.errors import UserError
from corpusmill.formats.text.sentences import SentenceFile
from corpusmill.records import TextShard
from corpusmill.text.cleaning.language import LanguageIdentifier
from corpusmill.text.sifting.shards import NumberedShard

_SAMPLE_SENTENCES = 10_000
_SAMPLE_CHARACTERS = 200  # Of each.
_MIN_SENTENCES = 50
_MIN_TRUSTED = 20


def learn_language(shards: list[NumberedShard], trusted: list[str]) -> LanguageIdentifier | None:
    """None if there is too little text to tell."""
    sample = _sample(chain.from_iterable(map(_without_junk, shards)))
    is_enough = trusted or len(sample) >= _MIN_SENTENCES
    return LanguageIdentifier.learn(sample, trusted) if is_enough else None


def trusted_sentences(source: str | list[TextShard], shards: list[NumberedShard]) -> list[str]:
    """Of the corpus with this name, or of these files."""
    if isinstance(source, str):
        sample = _sample(chain(*(_without_junk(s) for s in shards if s.corpus == source)))
    else:
        records = chain.from_iterable(map(read_sentences, source))
        sample = _sample(one for one in records if one and isinstance(one, str))
    if len(sample) < _MIN_TRUSTED:
        raise UserError(
            f"text.clean.language_sample needs {_MIN_TRUSTED} different sentences at least, and "
            f"has {len(sample)}."
        )
    return sample


def _without_junk(shard: NumberedShard) -> Iterator[str]:
    file = SentenceFile(shard.folder)
    is_kept = np.ones(file.sentences, np.uint8)
    is_kept[file.junk] = False
    return compress(file, is_kept.tobytes())


def _sample(sentences: Iterable[str]) -> list[str]:
    return lowest_hashed(sentences, _SAMPLE_SENTENCES, _SAMPLE_CHARACTERS)
