"""Writing a transcript in a model's tokens, word by word."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import regex
from anyascii import anyascii

from corpusmill.normalize import LETTER_OR_DIGIT, normalize

NO_WORD = -1

_MARKUP = regex.compile(r"(?:\[[^\]]*\]|<[^>]*>|\{[^}]*\})\p{P}*")
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_MARKS = regex.compile(r"\p{M}")
_SEPARATOR = regex.compile(r"[\p{Pd}/_,;:!?]")
_WORD_MARKS = str.maketrans("|▁", "  ")


@dataclass(frozen=True, slots=True)
class WordTokens:
    ids: tuple[int, ...] = ()
    guessed: bool = True


@dataclass(frozen=True, slots=True)
class TargetTokens:
    """A transcript's tokens, and the word that each belongs to."""

    words: Sequence[str]
    guessed: list[bool]
    ids: list[int]
    owners: list[int]
    """For each token, the index of its word; `NO_WORD` for a delimiter."""

    @classmethod
    def of(
        cls, words: Sequence[str], spell: Callable[[str], WordTokens], delimiter: int | None = None
    ) -> Self:
        target = cls(words, [], [], [])
        for index, spelling in enumerate(map(spell, words)):
            if spelling.ids and target.ids and delimiter is not None:
                target.ids.append(delimiter)
                target.owners.append(NO_WORD)
            target.guessed.append(spelling.guessed)
            target.ids.extend(spelling.ids)
            target.owners.extend([index] * len(spelling.ids))
        return target


def is_spoken(word: str) -> bool:
    """Whether a word has a letter or a digit, and is not a note such as `[noise]`."""
    return bool(LETTER_OR_DIGIT.search(word)) and not _MARKUP.fullmatch(word)


class WordTokenizer:
    """Matches words to the case and the alphabet of a model.

    `encode` is the model's tokenizer, and `is_usable` says if an id stands for a sound.
    `stand_in` spells a spoken word that the model cannot, such as a number.
    """

    def __init__(
        self,
        encode: Callable[[str], Sequence[int]],
        is_usable: Callable[[int], bool],
        stand_in: Sequence[int] = (),
    ) -> None:
        self._encode = encode
        self._is_usable = is_usable
        self._stand_in = WordTokens(tuple(stand_in))
        self._substitute = cache(self._find_substitute)
        self.spell = cache(self._spell)

    def _spell(self, word: str) -> WordTokens:
        text = normalize(word.translate(_WORD_MARKS))
        if _MARKUP.fullmatch(text):
            return WordTokens()
        parts, guessed = [], not is_spoken(text)
        for character in text:
            part = self._substitute(character)
            if not part and character.isnumeric():  # "3rd" is not said as "rd".
                return self._stand_in
            if not part and character.isalpha():
                part, guessed = "".join(map(self._substitute, anyascii(character))), True
            parts.append(part)
        spelled = " ".join("".join(parts).split())
        ids = list(filter(self._is_usable, self._encode(spelled)))
        if not ids and is_spoken(text):
            return self._stand_in
        return WordTokens(tuple(ids), guessed)

    def _find_substitute(self, character: str) -> str:
        """The nearest text that the model can spell; "" if there is none."""
        if character == " ":
            return " "
        for form in _forms(character):
            ids = self._encode(form)
            if ids and all(map(self._is_usable, ids)):
                return form
        return " " if _SEPARATOR.match(character) else ""


def _forms(character: str) -> Iterator[str]:
    """A character in either case: as it is, then taken apart, then without its accents."""
    yield character
    if _LETTER.match(character):
        parts = unicodedata.normalize("NFKD", character)
        for form in (character, parts, _MARKS.sub("", parts)):
            yield from (form, form.lower(), form.upper())
