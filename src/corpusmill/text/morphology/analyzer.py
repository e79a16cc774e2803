"""The interface of every analyzer of raw text."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from corpusmill.errors import UserError
from corpusmill.normalize import fold, tokens
from corpusmill.records import Analysis


class Analyzer:
    """Override `analyse_words` or, if case or context matters, `analyse_sentences`."""

    def analyse_words(self, words: list[str]) -> Iterable[Analysis]:
        """One analysis for each lower-case word or punctuation mark. None is asked for twice."""
        raise UserError(f"{type(self).__name__} must define analyse_words or analyse_sentences.")

    def analyse_sentences(self, sentences: list[str]) -> Iterable[list[Analysis]]:
        """The analyses of each sentence's words."""
        known = self._known_words
        split = [tokens(fold(sentence)) for sentence in sentences]
        if new := [word for word in dict.fromkeys(chain(*split)) if word not in known]:
            analyses = list(self.analyse_words(new))
            if len(analyses) != len(new):
                raise UserError(
                    f"{type(self).__name__}.analyse_words gave {len(analyses)} analyses for "
                    f"{len(new)} words. It must give one for each."
                )
            known.update(zip(new, analyses, strict=True))
        return [[known[word] for word in words] for words in split]

    def analyse(self, sentence: str) -> list[Analysis]:
        """The analyses of one sentence's words."""
        (analyses,) = self.analyse_sentences([sentence])
        return analyses

    @cached_property
    def _known_words(self) -> dict[str, Analysis]:
        return {}
