"""From a written word to the units that the HMM listens for: letters, or a lexicon's phones."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

from corpusmill.normalize import caseless, fold
from corpusmill.speech.align.hmm.lexicon import Lexicon


class Unit(NamedTuple):
    symbol: str
    """As tokens and phone tiers show it."""
    sound: str
    """What it is modelled as: a letter without its accents, or `/phone/` without its stress."""

    @property
    def is_phone(self) -> bool:
        return self.sound.startswith("/")


Spelling = tuple[Unit, ...]

UNKNOWN = Unit("<unk>", "<unk>")
"""Any speech."""
NOTE: Spelling = (Unit("<note>", UNKNOWN.sound),)
"""Takes no time, but makes it likely that some sound lies between the words around it."""

_UNITS_PER_SIGN = 3  # A digit or a symbol is read out as a short word.
_CODE = regex.compile(r"(?=.*\d)\P{L}*\p{Lu}\P{Ll}*")  # Its capitals are read out by name.
_NOISE_PHONES = {"spn", "nsn", "sil"}
# One sign is a whole syllable here, and there are too many signs to learn each one's sound.
_SYLLABIC = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Cherokee}\p{Canadian_Aboriginal}\p{Yi}\p{Vai}]+"
)
_ACCENT = r"[\p{Inherited}&&\p{M}]|[\p{Diacritic}&&\p{M}]"
_SIGN = regex.compile(
    rf"(?V1)(?P<letter>[[\p{{L}}\p{{M}}]--[\p{{Lm}}\p{{Diacritic}}\p{{Inherited}}]])(?:{_ACCENT})*"
    r"|[[\p{N}\p{S}%&#@§‰]--[\p{Sk}|~<>]]"
)
_EDGE_MARKS = regex.compile(r"^\p{P}+|\p{P}+$")
_EDGE_MARKS_BUT_APOSTROPHES = regex.compile(r"^[^\P{P}']+|[^\P{P}']+$")
_STRESS = regex.compile(r"(?<=\D)\d+$|(?<=.)[˥-˩]+|^[ˈˌ](?=.)")


def spell(word: str, lexicon: Lexicon) -> list[Spelling]:
    """The ways to say a written word. Lone punctuation has one, with no units."""
    if not lexicon:
        return [letters(word)]
    if variants := _look_up(caseless(word), lexicon):
        return [tuple(map(phone_unit, phones)) for phones in variants]
    parts = [_look_up(part, lexicon) for part in regex.split(r"[\p{Pd}/]+", caseless(word))]
    if all(parts):
        return [tuple(phone_unit(phone) for variants in parts for phone in variants[0])]
    return [letters(word)]


@lru_cache(maxsize=2**16)
def letters(word: str) -> Spelling:
    """A word's letters. Hangul falls apart into jamo, and syllabic scripts are romanised."""
    text = unicodedata.normalize("NFKC", fold(word))
    text = _SYLLABIC.sub(lambda run: anyascii(run[0]), text).lower()
    is_code = _CODE.fullmatch(word)
    units: list[Unit] = []
    for sign in _SIGN.finditer(unicodedata.normalize("NFD", text)):
        if sign["letter"] and not is_code:
            units.append(Unit(unicodedata.normalize("NFC", sign[0]), caseless(sign["letter"])))
        else:
            units += [UNKNOWN] * _UNITS_PER_SIGN
    return tuple(units)


def is_sounded(variants: list[Spelling]) -> bool:
    """False for lone punctuation, labels and notes, which take no time."""
    return variants[0] not in ((), NOTE)


def phone_unit(phone: str) -> Unit:
    if phone.lower() in _NOISE_PHONES:
        return UNKNOWN
    return Unit(phone, f"/{_STRESS.sub('', phone)}/")


def _look_up(word: str, lexicon: Lexicon) -> list[list[str]]:
    forms = (word, _EDGE_MARKS_BUT_APOSTROPHES.sub("", word), _EDGE_MARKS.sub("", word))
    return next((lexicon[form] for form in forms if form in lexicon), [])
