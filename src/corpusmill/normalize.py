"""The one text normaliser, shared by alignment, tokenizers, vocabulary building and encoding."""

import unicodedata

import regex

_QUOTES = str.maketrans("‘’‚‛′´`“”„‟", "'''''''\"\"\"\"")
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_WORD = r"[\p{L}\p{M}\p{N}]+(?:['\u200c\u200d]+[\p{L}\p{M}\p{N}]+)*"
_TOKEN = regex.compile(rf"{_WORD}|\X")


def written_words(transcript: str) -> list[str]:
    """The whitespace-separated words of a transcript, as written."""
    return [word for word in transcript.split() if _INVISIBLE.sub("", word)]


def normalize(text: str) -> str:
    """NFC, straight quotes, no invisible characters and single spaces. Case is kept."""
    visible = _INVISIBLE.sub("", text).translate(_QUOTES)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def fold(text: str) -> str:
    """`normalize`, in lower case."""
    return normalize(text.lower())


def tokens(text: str) -> list[str]:
    """The words and punctuation marks of normalised text, each mark on its own."""
    return [token for word in text.split() for token in _TOKEN.findall(word)]
