"""The one text normaliser, shared by alignment, tokenizers, vocabulary building and encoding."""

import re
import unicodedata

import regex

_PLAIN = {
    **dict.fromkeys("‘’‚‛′´`", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
}
BRACKETS = dict(zip("([{<（［｛＜【〔〖〈⟨⟦⌈⌊", ")]}>）］｝＞】〕〗〉⟩⟧⌉⌋", strict=True))
"""Each with its closing mark. 「」 and 《》 are quotation marks."""
_DIRECTIONS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_DIRECTION = re.compile(f"[{_DIRECTIONS}]")
# Control codes, the soft hyphen, zero-width spaces, marks of writing direction and the BOM.
_INVISIBLE = rf"\x00-\x08\x0e-\x1b\x7f\u00ad\u200b{_DIRECTIONS}\u2060-\u2065\ufeff"
_JOINERS = "\u200c\u200d"
_UNPLAIN = re.compile(f"[{''.join(_PLAIN)}{_INVISIBLE}]")
_BLANK = re.compile(f"[{_INVISIBLE}{_JOINERS}]+")
# Joiners are spelling in Persian and the Indic scripts, but only stray in European scripts.
_STRAY_JOINERS = regex.compile(
    rf"(?<![^\s\p{{P}}\p{{ASCII}}\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}])[{_JOINERS}]+"
)
# Thai, Lao, Khmer, Myanmar, Chinese and Japanese have no spaces, and U+200B marks their word ends.
UNSPACED = (
    r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Line_Break=SA}\p{Han}\p{Hiragana}\p{Katakana}"
    r"\p{Tibetan}\p{Javanese}\p{Balinese}]"
)
LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_WORD_END = regex.compile(rf"(?:(?<={UNSPACED})\u200b++|\u200b++(?={UNSPACED}))(?!\p{{M}})")
_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}](?:'*[\p{{L}}\p{{M}}\p{{N}}{_JOINERS}])*"
_TOKEN = regex.compile(rf"{_WORD}|\X")


def written_words(transcript: str) -> list[str]:
    """The words of a transcript, as written between its spaces."""
    words = _spaced(transcript).split()
    return words if transcript.isprintable() else [w for w in words if not _BLANK.fullmatch(w)]


def written_lines(transcript: str) -> str:
    """Its written words with single spaces between them, on the lines that they were on."""
    lines = (" ".join(written_words(line)) for line in transcript.splitlines())
    return "\n".join(filter(None, lines))


def without_direction_marks(text: str) -> str:
    return text if text.isascii() else _DIRECTION.sub("", text)


def composed(text: str) -> str:
    """NFC. macOS writes the accents of a name apart, and it is still the same name."""
    return unicodedata.normalize("NFC", text)


def normalize(text: str) -> str:
    """NFC, straight quotes, no invisible characters and single spaces. Case is kept."""
    text = _UNPLAIN.sub(_plain, _spaced(text))
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if "\u200c" in text or "\u200d" in text:
            text = unicodedata.normalize("NFC", _STRAY_JOINERS.sub("", text))
    return " ".join(text.split())


def character_rules() -> list[tuple[str, str]]:
    """What `normalize` replaces, as patterns for other programs."""
    plain = {new: "".join(k for k, v in _PLAIN.items() if v == new) for new in _PLAIN.values()}
    return [(f"[{_INVISIBLE}]", ""), *((f"[{old}]", new) for new, old in plain.items())]


def fold(text: str) -> str:
    """`normalize`, in lower case."""
    # Python lowers the Turkish İ to an i with a second dot, which no one writes.
    return unicodedata.normalize("NFC", normalize(text).lower().replace("i\u0307", "i"))


def caseless(text: str) -> str:
    """`fold`, also merging the letters that capitals merge: ı and i, ß and ss, ς and σ.

    This is a key for matching words, and no longer their spelling.
    """
    return fold(fold(text).upper()).replace("ς", "σ").replace("ʼ", "'")


def tokens(text: str) -> list[str]:
    """The words and punctuation marks of normalised text, each mark on its own."""
    found = []
    for word in text.split():
        if word.isalnum():
            found.append(word)
        else:
            found += _TOKEN.findall(word)
    return found


def _spaced(text: str) -> str:
    return _WORD_END.sub(" ", text) if "\u200b" in text else text


def _plain(match: re.Match[str]) -> str:
    return _PLAIN.get(match[0], "")
