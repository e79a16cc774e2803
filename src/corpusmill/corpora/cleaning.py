"""`speech.normalize`: from a transcript to the text that is trained on."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import regex

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.errors import UserError
from corpusmill.normalize import fold, normalize
from corpusmill.records import Spelled

OUTSIDE_A_WORD = r"(?<![\p{Cased}\d]\p{M}*|\d[.,:/])"
"""Where a number may start. After a letter, digits are part of a code or mark a tone."""
_PATTERN_TIMEOUT_S = 10
_PUNCTUATION = regex.compile(
    r"""
    (?: (?<=[\p{L}\p{M}\p{N}]) ['·׳״་] (?=\p{L})  # Spelling: it's, col·legi.
      | (?<=\p{N}) [.,:/] (?=\p{N})  # Part of a number: 3.5, 10:30.
      | [%‰&@\#§]  # Read aloud.
    ) (*SKIP)(*FAIL)
    | \p{P}
    """,
    regex.VERBOSE,
)


def clean(text: str, settings: NormalizeSettings, spelled: Spelled = ()) -> str:
    """Apply `replace`, `spelled`, `punctuation` and `case`. With none, the text is untouched."""
    if not settings.changes_text:
        return text
    text = unicodedata.normalize("NFC", text)
    for pattern, replacement in settings.replace:
        with _in_time(pattern, text):
            text = regex.sub(pattern, replacement, text, timeout=_PATTERN_TIMEOUT_S)
    text = normalize(_spelled_out(text, spelled))
    if settings.punctuation == "remove":
        text = " ".join(_PUNCTUATION.sub(" ", text).split())
    if settings.case == "upper":
        return unicodedata.normalize("NFC", text.upper())
    return fold(text) if settings.case == "lower" else text


def matches(text: str, pattern: str) -> list[regex.Match[str]]:
    """Of one of the patterns of `replace`."""
    with _in_time(pattern, text):
        return list(regex.finditer(pattern, text, timeout=_PATTERN_TIMEOUT_S))


def _spelled_out(text: str, spelled: Spelled) -> str:
    parts, reached = list[str](), 0
    for written, spoken in spelled:
        pattern = rf"{OUTSIDE_A_WORD}{regex.escape(written)}(?!(?<=\d)[.,:/]?\d)"
        if match := regex.search(pattern, text, pos=reached):
            parts += text[reached : match.start()], spoken
            reached = match.end()
    return "".join(parts) + text[reached:]


@contextmanager
def _in_time(pattern: str, text: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise UserError(
            f"speech.normalize.replace: {pattern!r} took over {_PATTERN_TIMEOUT_S} s on the text "
            f"{text[:80]!r}. Write it without one repetition inside another."
        ) from error
