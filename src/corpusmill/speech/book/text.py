"""A book as the search needs it: its words, and the letters that they are spelled with."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import regex

from corpusmill.corpora.speech.paragraphs import paragraph_starts
from corpusmill.normalize import written_words
from corpusmill.speech.align.hmm.acoustics.inventory import Inventory
from corpusmill.speech.align.hmm.arrays import Flags, Ints
from corpusmill.speech.align.hmm.spelling.speller import Speller, Spelling
from corpusmill.speech.align.hmm.spelling.writing import Style

_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\p{P}*$")
_STYLE_WORDS = 5000
_DECOY_LETTERS = 64_000


@dataclass(frozen=True)
class Book:
    words: list[str]
    """As they are written. Each opens with a space, unless it continues unspaced text."""
    opens: Flags
    """Whether each word opens a sentence or a line."""
    opens_paragraph: Flags
    spellings: list[Spelling]
    inventory: Inventory
    letters: Ints
    """The number of each letter's sound, through the whole book. Digits and symbols have none."""
    starts: Ints
    """The first letter of each word, and then the end."""
    decoy: Ints
    """The letters of words drawn at random, which show how well a wrong text can fit."""

    @classmethod
    def of(cls, text: str) -> Self:
        lines, speller = [*map(written_words, text.splitlines())], Speller()
        written = [word for line in lines for word in line]
        style = Style.of(written[:: 1 + len(written) // _STYLE_WORDS])
        parts = cache(lambda word: speller.parts(word, style))
        words = [" " * (not n) + part for word in written for n, part in enumerate(parts(word))]
        opens = np.array([True, *(bool(_SENTENCE_END.search(word)) for word in words)])
        opens[np.cumsum([sum(len(parts(word)) for word in line) for line in lines])] = True
        before = np.cumsum([0, *(len(word.lstrip()) for word in words[:-1])])
        opens_paragraph = np.isin(before, paragraph_starts(text))
        spelled = {word: speller.letters(word.lstrip(), style) for word in dict.fromkeys(words)}
        inventory = Inventory.of(unit.sound for units in spelled.values() for unit in units)
        numbers = {sound: number for number, sound in enumerate(inventory.allophones)}
        sounds = {
            word: [numbers[unit.sound] for unit in units if unit.sound in numbers]
            for word, units in spelled.items()
        }
        letters = np.array([sound for word in words for sound in sounds[word]], np.int64)
        starts = np.cumsum([0, *(len(sounds[word]) for word in words)])
        drawn = np.random.default_rng(0).integers(len(words), size=_DECOY_LETTERS)
        decoy = np.resize([sound for n in drawn for sound in sounds[words[n]]], _DECOY_LETTERS)
        spellings = [spelled[word] for word in words]
        return cls(words, opens, opens_paragraph, spellings, inventory, letters, starts, decoy)
