"""Pronunciation dictionaries, in the layouts of CMUdict, MFA and Kaldi."""

from itertools import dropwhile
from pathlib import Path

import regex

from corpusmill.errors import UserError
from corpusmill.normalize import caseless

Lexicon = dict[str, list[list[str]]]
"""Each word, without its case, with its variants as lists of phones."""

_COMMENT = regex.compile(r"^\s*;;;.*|\s#\s.*|^#\s*$")
_VARIANT_NUMBER = regex.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = regex.compile(r"\d*[.,]\d+(e-?\d+)?|1|\de-\d+", regex.IGNORECASE)


def read_lexicon(path: Path) -> Lexicon:
    """Read lines of a word, any probabilities, and its phones."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise UserError(f"Cannot read the lexicon {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"The lexicon {path} is not UTF-8 ({error}). Save it as UTF-8.") from error
    lexicon: Lexicon = {}
    for number, line in enumerate(lines, 1):
        if not (fields := _COMMENT.sub("", line).split()):
            continue
        phones = list(dropwhile(_PROBABILITY.fullmatch, fields[1:]))
        if not phones:
            raise UserError(
                f"{path}:{number}: {fields[0]!r} has no phones. "
                "A line holds a word and then its phones, with spaces or tabs between."
            )
        variants = lexicon.setdefault(caseless(_VARIANT_NUMBER.sub("", fields[0])), [])
        if phones not in variants:
            variants.append(phones)
    if not lexicon:
        raise UserError(f"The lexicon {path} has no words.")
    return lexicon
