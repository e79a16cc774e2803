"""Sentences that are no running text in any language."""

import re

import regex
from ftfy.badness import badness

from corpusmill.corpora.text.repair import EMAIL, URL

_MIN_LETTER_SHARE = 0.4
_MIN_DISTINCT_SHARE = 0.3
_MAX_CODE_SHARE = 0.03
_LONG_WORD = 20
_MAX_SEPARATORS = 1
_MAX_ODD_SEQUENCES = 1

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M} ]+")
_CODE = re.compile(r"[{}=\\<>_^~$]|\(\)|\);|;$")
_SEPARATOR = re.compile(r"\|(?! ?\d|\||$)| [»›>•·] ")
_LOST_BYTES = re.compile(r"[\ufffd\x80-\x9f]")
# A digest, encoded data, or a key held down.
_NO_WORD = re.compile(r"\b(?=[A-Za-z+/]{0,30}\d)[A-Za-z\d+/]{30}|([^\W\d])\1{19}")


def is_junk(sentence: str) -> bool:
    text = sentence.replace(URL, "").replace(EMAIL, "") if "[" in sentence else sentence
    words = text.split()
    spaces = text.count(" ")
    letters = len(_NOT_LETTERS.sub("", text)) - spaces
    if not letters or letters < _MIN_LETTER_SHARE * (len(text) - spaces):
        return True
    return (
        len(set(words[:100])) < _MIN_DISTINCT_SHARE * len(words[:100])
        or len(_CODE.findall(text)) > max(1, _MAX_CODE_SHARE * len(text))
        or _is_menu(text, len(words))
        or (max(map(len, words)) >= _LONG_WORD and bool(_NO_WORD.search(text)))
        or (not text.isascii() and _is_damaged(text))
    )


def _is_damaged(text: str) -> bool:
    return bool(_LOST_BYTES.search(text)) or badness(text) > _MAX_ODD_SEQUENCES


def _is_menu(text: str, words: int) -> bool:
    """Short items between separators. A bar between clauses is a full stop in Indian text."""
    separators = len(_SEPARATOR.findall(text))
    return separators > _MAX_SEPARATORS and words < 4 * (separators + 1)
