"""The signs of a written word: what a reader takes for one sound, or one syllable."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from corpusmill.normalize import UNSPACED

_STRESS = "ˈˌꜛꜜ"
# Aspiration, length, tones, and the vowels and small kana that end a syllable.
_MARK = (
    rf"[[\p{{Lm}}\p{{Sk}}\p{{M}}⁰¹²³⁴-⁹ゃゅょぁぃぅぇぉャュョァィゥェォะาๅະາ]"
    rf"--[{_STRESS}^`´々ๆ]]|:(?=\p{{L}})"
)
_LETTER = r"(?=[\p{L}--\p{Lm}])\X"
# Vowels that Thai and Lao write before their consonant, and marks that open a word, as in ⁿda.
_BEFORE = rf"\p{{Logical_Order_Exception}}|[\p{{Lm}}--[{_STRESS}]]+"
# After a tie bar, or the mark by which Khmer and Myanmar stack consonants.
_TIED = r"(?<=[\u035c\u0361\u17d2\u1039]\p{M}*)"
_TONE = r"[0-9]{1,3}(?![0-9])"
_SIGNS = {
    is_tonal: regex.compile(
        rf"(?V1)(?:{_BEFORE})?{_LETTER}(?:{_TIED}{_LETTER}|{_MARK}{f'|{_TONE}' * is_tonal})*|\X"
    )
    for is_tonal in (False, True)
}
_TONE_DIGITS = regex.compile(r"(?<=[\p{Ll}\p{Lm}\p{M}ʔ])(?:[0-9]|[0-5]{2,3})(?![0-9])")
_HAS_UNSPACED = regex.compile(UNSPACED)
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
HAN = regex.compile(r"\p{Han}")
_MIN_TONAL_SHARE = 0.3  # Of a transcript's words. Fewer are names, such as mp3.
_MIN_KANA_SHARE = 0.2  # As many as there are Han characters. Chinese quotes a few.


class Style(NamedTuple):
    """What only a whole transcript shows about how to read its words."""

    is_tonal: bool = False
    """Digits after a letter are tones."""
    is_japanese: bool = False

    @classmethod
    def of(cls, words: Sequence[str]) -> "Style":
        text = " ".join(words)
        toned = [word for word in words if _TONE_DIGITS.search(word)]
        is_tonal = len(toned) > _MIN_TONAL_SHARE * len(words) or not "".join(toned).isascii()
        kana = 0 if text.isascii() else len(_KANA.findall(text))
        return cls(is_tonal, kana > 0 and kana > _MIN_KANA_SHARE * len(HAN.findall(text)))


def signs(word: str, style: Style) -> list[str]:
    """Each letter with its marks, and every other character alone. Joined, they are the word."""
    return _SIGNS[style.is_tonal].findall(word)


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that puts no spaces between words."""
    return not word.isascii() and bool(_HAS_UNSPACED.search(word))
