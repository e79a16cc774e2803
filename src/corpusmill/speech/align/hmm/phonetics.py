"""The little that can be assumed of a letter or a phone in any language, from its romanisation.

It only points the flat start the right way. A letter that defies it is corrected by training.
"""

from functools import cache
from typing import NamedTuple

from anyascii import anyascii


class Timbre(NamedTuple):
    """The first two cepstra, in standard deviations from the mean of speech."""

    loudness: float
    darkness: float


_VOWELS = "aeiou@"
_TIMBRES = {
    _VOWELS: Timbre(0.5, 0.3),
    "lrwy": Timbre(0.2, 0.3),
    "mn": Timbre(-0.3, 0.7),
    "sz": Timbre(-0.3, -1.5),
    "bcdfgkpqt": Timbre(-0.9, -0.3),
}
_UNSURE = Timbre(-0.3, 0.0)


def is_vowel(sound: str) -> bool:
    return _initial(sound) in _VOWELS


def timbre(sound: str) -> Timbre:
    return next((found for group, found in _TIMBRES.items() if _initial(sound) in group), _UNSURE)


@cache
def _initial(sound: str) -> str:
    return anyascii(sound).strip("/").lower()[:1] or "?"
