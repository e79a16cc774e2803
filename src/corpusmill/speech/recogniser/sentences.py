"""The text that the language model learns from, which has nothing that it will be tested on."""

from collections.abc import Iterable, Iterator

import numpy as np
import regex
from numpy.typing import NDArray

from corpusmill.normalize import UNSPACED
from corpusmill.speech.evaluate.error_rates import scored_words
from corpusmill.tokenizers.characters import CharTokenizer

_MOST_CHARACTERS = 2_000_000
_TELLING_WORDS = 5
_FEWEST_WORDS = 3  # A shorter phrase is in many sentences by chance.
_UNSPACED_WORD = 3  # In a script without spaces, so many letters count as a word.
_UNIT = regex.compile(rf"({UNSPACED})|(?:(?!{UNSPACED})\S)+")


class HeldOutText:
    """A clip may be part of a written sentence, or run over several."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._phrases: set[str] = set()
        for phrases in ([*_phrases(sentence)] for sentence in sentences):
            telling = [phrase for phrase, words in phrases if words >= _TELLING_WORDS]
            self._phrases.update(telling or (phrase for phrase, _ in phrases[-1:]))

    def is_in(self, sentence: str) -> bool:
        return any(phrase in self._phrases for phrase, _ in _phrases(sentence))


def token_run(
    sentences: Iterable[str], held_out: HeldOutText, tokenizer: CharTokenizer
) -> NDArray[np.int32]:
    """Of the first sentences, each once, with a space after each."""
    ids: list[int] = []
    seen: set[str] = set()
    for sentence in sentences:
        if len(ids) >= _MOST_CHARACTERS:
            break
        if sentence not in seen and not held_out.is_in(sentence):
            own = tokenizer.encode(sentence)
            ids += [*own, tokenizer.word_del_token_id] if own else []
            seen.add(sentence)
    return np.array(ids, np.int32)


def _phrases(sentence: str) -> Iterator[tuple[str, float]]:
    """Each run of a few words with their number, and last the whole sentence."""
    units = [*_UNIT.finditer(" ".join(scored_words(sentence)))]
    for start in range(len(units)):
        phrase, letters = "", 0
        for unit in units[start : start + _TELLING_WORDS * _UNSPACED_WORD]:
            phrase, letters = phrase + unit[0], letters + (1 if unit[1] else _UNSPACED_WORD)
            if (words := letters / _UNSPACED_WORD) >= _FEWEST_WORDS:
                yield phrase, words
            if words >= _TELLING_WORDS:
                break
    yield "".join(unit[0] for unit in units), 0
