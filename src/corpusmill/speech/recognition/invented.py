"""Telling text that a model made up from text that it heard."""

import zlib

import regex

from corpusmill.normalize import caseless
from corpusmill.speech.recognition.recogniser import Passage

OTHER_LANGUAGE = "other_language"
_MAX_COMPRESSION = 2.4  # Whisper's own bound. Prose of this length stays under 2.
_MAX_NO_SPEECH, _SURE = 0.6, 0.6
_MIN_LANGUAGE, _MIN_OTHER_LANGUAGE = 0.03, 0.7
_MIN_TELLING_S = 2.0  # Less speech says too little about its language.
_MAX_LETTERS_PER_SECOND = 35
# The last lines of the subtitles that Whisper learned from, which it writes for music and noise.
_STOCK_PHRASE = regex.compile(
    r"amara\.org|(thanks|thank you) for watching|please subscribe|subtitles by|sous-titr|untertitel"
    r"|subtítulos|sottotitoli|legendas pela|ondertitel|субтитры|продолжение следует|字幕|ご視聴"
    r"|시청해|izlediğiniz için"
)
_LONGEST_STOCK_PHRASE = 80


def why_invented(passage: Passage, seconds: float, language: str | None) -> str | None:
    """The reason not to believe it, if there is one. `language` is in the model's own code."""
    text = caseless(" ".join(passage.words))
    letters = sum(map(str.isalnum, text))
    confidence = sum(passage.confidences) / max(1, len(passage.confidences))
    if not letters or (passage.no_speech > _MAX_NO_SPEECH and confidence < _SURE):
        return "no_speech"
    if is_in_another_language(passage, seconds, language):
        return OTHER_LANGUAGE
    is_repetitive = len(text.encode()) > _MAX_COMPRESSION * len(zlib.compress(text.encode()))
    if is_repetitive or letters > _MAX_LETTERS_PER_SECOND * seconds:
        return "loop"
    is_stock = len(text) < _LONGEST_STOCK_PHRASE and _STOCK_PHRASE.search(text)
    return "stock_phrase" if is_stock else None


def is_in_another_language(passage: Passage, seconds: float, language: str | None) -> bool:
    likely = passage.languages
    is_telling = bool(language and likely) and seconds >= _MIN_TELLING_S
    is_other = max(likely.values(), default=0) > _MIN_OTHER_LANGUAGE
    return is_telling and is_other and likely.get(language or "", 0) < _MIN_LANGUAGE
