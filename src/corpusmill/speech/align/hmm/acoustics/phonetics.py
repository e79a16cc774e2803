"""What a letter or a phone probably sounds like, in any language and script.

These are only priors. Training corrects them where the corpus pronounces a letter otherwise.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from corpusmill.speech.align.hmm.arrays import Reals

_KINDS = ("i ɪ e ɛ æ a ə ɔ o ʊ u ɚ", "p b t d k g", "tʃ dʒ f v θ ð s z ʃ h x", "m n ŋ", "l ɹ r w j")
PHONES = [phone for kind in _KINDS for phone in kind.split()]
CLASSES = ["quiet", "noise", *(f"{phone}_{third}" for phone in PHONES for third in range(3))]
"""What the starter network tells apart."""
QUIET, NOISE, FIRST_PHONE = range(3)

# The phones that a letter stands for in the languages that use it, the commonest first. Letters
# that are not here are romanised.
_READINGS = {
    "a": "a æ ə ɛ e ɔ", "e": "e ɛ ə i ɪ ɚ", "i": "i ɪ j a ə e", "o": "o ɔ a ə u ʊ",
    "u": "u ʊ ə w j o", "y": "i j ɪ a", "b": "b v p", "c": "k tʃ s ʃ", "d": "d ð t r",
    "f": "f v θ", "g": "g dʒ ŋ k x", "h": "h ð ʃ tʃ θ x k", "j": "j dʒ ʃ h x i", "k": "k g",
    "l": "l", "m": "m n", "n": "n ŋ m", "p": "p b f", "q": "k g tʃ", "r": "r ɹ ɚ d l x",
    "s": "s z ʃ", "t": "t d ð θ ʃ tʃ", "v": "v b w f", "w": "w u v ʊ o", "x": "s k ʃ x h",
    "z": "z s dʒ ʃ t d",
    "ɪ": "ɪ i e", "ɛ": "ɛ e æ", "æ": "æ ɛ a", "ɑ": "a ɔ", "ɐ": "ə a", "ə": "ə ɪ ʊ", "ʌ": "ə a",
    "ɔ": "ɔ o a", "ʊ": "ʊ u o", "ɯ": "u ʊ ə ɪ", "ɤ": "ə ʊ o", "ɨ": "ɪ ə i", "ɚ": "ɚ", "ɝ": "ɚ",
    "ʃ": "ʃ tʃ", "ʒ": "ʃ dʒ z", "ɕ": "ʃ s", "ʂ": "ʃ", "θ": "θ f s", "ð": "ð d v", "χ": "x h k ʃ",
    "ɣ": "g x h v", "ʁ": "x r h g", "ŋ": "ŋ n", "ɲ": "n j ŋ", "ɾ": "r d ɹ", "ɹ": "ɹ ɚ",
    "ʎ": "l j", "ʔ": "t k p h", "ʕ": "a h",
    # ARPAbet, and romanisations of two letters.
    "aa": "a ɔ", "ae": "æ ɛ", "ah": "ə a", "ao": "ɔ a", "aw": "a ʊ æ", "ay": "a ɪ", "eh": "ɛ e",
    "er": "ɚ ɹ", "ey": "e", "ih": "ɪ", "iy": "i", "ow": "o", "oy": "ɔ ɪ", "uh": "ʊ", "uw": "u",
    "ch": "tʃ ʃ", "dh": "ð d", "jh": "dʒ", "kh": "x k h", "ng": "ŋ n", "sh": "ʃ", "th": "θ t",
    "zh": "ʃ dʒ", "ts": "s t tʃ", "tʃ": "tʃ", "dʒ": "dʒ", "ph": "f p", "ia": "a j", "ya": "a j",
    "iu": "u j", "yu": "u j",
}  # fmt: skip
_KIND_SHARE, _ANY_SHARE = 0.15, 0.03  # Of the phones of the same kind, and of all phones.
# Each of a sound's three states mostly covers the same third of a phone.
_THIRDS = np.array([[0.65, 0.25, 0.1], [0.2, 0.6, 0.2], [0.1, 0.25, 0.65]])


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
    return _romanised(sound)[0] in _VOWELS


def timbre(sound: str) -> Timbre:
    initial = _romanised(sound)[0]
    return next((found for group, found in _TIMBRES.items() if initial in group), _UNSURE)


@cache
def expected_classes(sound: str) -> Reals:
    """For each of a sound's three states, the probability of each of the starter's classes."""
    name, roman = sound.strip("/").lower(), _romanised(sound)
    keys = (name, name[:2], name[:1], roman[:2], roman[0])
    likely = next((_READINGS[key].split() for key in keys if key in _READINGS), [])
    shares = np.full(len(PHONES), _ANY_SHARE / len(PHONES))
    for rank, phone in enumerate(likely, 1):
        kind = next(kind.split() for kind in _KINDS if phone in kind.split())
        shares[PHONES.index(phone)] += 1 / rank
        shares += np.isin(PHONES, kind) * _KIND_SHARE / len(kind) / rank
    return np.pad(np.kron(shares / shares.sum(), _THIRDS), ((0, 0), (FIRST_PHONE, 0)))


@cache
def _romanised(sound: str) -> str:
    return anyascii(sound).strip("/").lower() or "?"
