"""From a written word to the units that the HMM models: letters, or a lexicon's phones."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import regex
from anyascii import anyascii

from corpusmill.normalize import caseless, fold
from corpusmill.speech.align.hmm.spelling.graphemes import MAX_LETTERS, Graphemes
from corpusmill.speech.align.hmm.spelling.lexicon import Lexicon
from corpusmill.speech.align.hmm.spelling.writing import HAN, Style, is_unspaced, signs


class Unit(NamedTuple):
    symbol: str
    """As token alignments show it."""
    sound: str
    """What it is modelled as: a letter without its accents, or `/phone/` without its stress."""
    label: str = ""
    """The phone that starts here, as the user wrote it. Empty if the last phone continues."""
    follows_space: bool = False
    """It opens a further spoken word, as in a number that is spelled out."""

    @property
    def is_phone(self) -> bool:
        return self.sound.startswith("/")


Spelling = tuple[Unit, ...]

UNKNOWN = Unit("<unk>", "<unk>")
"""The unit of the garbage pdf, which matches any speech."""
NOTE: Spelling = (Unit("<note>", UNKNOWN.sound),)
"""Takes no time, but makes it likely that some sound lies between the words around it."""

UNWRITTEN = "\ue000"
"""Ends an abbreviation, and stands for the rest of its word."""

_SHORT_WORD: Spelling = (UNKNOWN,) * 3  # What a digit or a symbol is read out as.
_CACHED_WORDS = 2**16
_MAX_WORD_SIGNS = 40  # A longer word is text whose spaces are missing.
_MAX_ENTRY_SIGNS = 8  # Of a lexicon's words that are looked for in unspaced text.
_CODE = regex.compile(r"(?=.*[0-9])\P{L}*\p{Lu}\P{Ll}*")  # Its capitals are read out by name.
_NOISE_PHONES = {"spn", "nsn", "sil"}
# One sign is a whole syllable here, and there are too many signs to learn each one's sound.
_SYLLABIC = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Cherokee}\p{Canadian_Aboriginal}\p{Yi}\p{Vai}]+"
)
_ACCENT = r"[\p{Inherited}&&\p{M}]|[\p{Diacritic}&&\p{M}]"
_LETTER = regex.compile(
    rf"(?V1)([[\p{{L}}\p{{M}}]--[\p{{Lm}}\p{{Diacritic}}\p{{Inherited}}]])(?:{_ACCENT})*"
)
_READ_OUT = regex.compile(r"(?V1)[[\p{N}\p{S}%&#@§‰]--[\p{Sk}|~<>‖∅↑↓↗↘]]")
_MORPHEME_MARK = regex.compile(r"(?<=[\p{L}\p{M}].*)=|=(?=.*\p{L})|(?<=\p{L}\S*)\+(?=\p{L})")
_MARKS = regex.compile(r"(?<=.)[\p{M}\p{Lm}\p{Sk}\p{N}:]+")
_EDGE_MARKS = regex.compile(r"^\p{P}+|\p{P}+$")
_EDGE_MARKS_BUT_APOSTROPHES = regex.compile(r"^[^\P{P}']+|[^\P{P}']+$")
_STRESS = regex.compile(r"(?<=\D)\d+$|(?<=.)[˥-˩]+|^[ˈˌ](?=.)")


@dataclass(frozen=True)
class Speller:
    """Grapheme-to-phoneme conversion, with the user's lexicon and table of graphemes if any."""

    lexicon: Lexicon = field(default_factory=dict)
    graphemes: Graphemes = field(default_factory=dict)

    def spell(self, word: str, style: Style) -> list[Spelling]:
        """The ways to say a written word. Lone punctuation has one, with no units."""
        if " " in word:
            return [_in_turn(self.spell(one, style)[0] for one in word.split())]
        if word.endswith(UNWRITTEN):
            return [(*self.letters(word[:-1], style), UNKNOWN)]
        if not self.lexicon:
            return [self.letters(word, style)]
        if variants := self._look_up(caseless(word)):
            return [tuple(map(phone_unit, phones)) for phones in variants]
        parts = [self._look_up(part) for part in regex.split(r"[\p{Pd}/=]+", caseless(word))]
        if all(parts):
            return [tuple(phone_unit(phone) for variants in parts for phone in variants[0])]
        return [self.letters(word, style)]

    @cached_property
    def letters(self) -> Callable[[str, Style], Spelling]:
        """A word's units by its spelling alone."""
        return lru_cache(_CACHED_WORDS)(self._letters)

    def parts(self, word: str, style: Style) -> list[str]:
        """Unspaced text is split into the lexicon's words, and otherwise into signs."""
        if not is_unspaced(word) and len(word) <= _MAX_WORD_SIGNS:
            return [word]
        parts, has_sound = [""], False
        for run in _longest(signs(word, style), _MAX_ENTRY_SIGNS, self._is_entry):
            part = "".join(run)
            is_sound = bool(self.letters(part, style))
            if has_sound and is_sound and not _is_one_word(parts[-1][-1] + part, word):
                parts.append("")
            parts[-1] += part
            has_sound |= is_sound
        return parts

    def _letters(self, word: str, style: Style) -> Spelling:
        phones: list[tuple[str, Spelling]] = []
        was_read_out = False
        for label, units in self._phones(word, style):
            is_read_out = units == _SHORT_WORD and not is_unspaced(label)
            if is_read_out and was_read_out:
                # Nothing tells where one digit ends, so a number is one phone.
                phones[-1] = phones[-1][0] + label, phones[-1][1] + units
            elif units:
                phones.append((label, units))
                was_read_out = is_read_out
        labelled = ((units[0]._replace(label=label), *units[1:]) for label, units in phones)
        return tuple(chain.from_iterable(labelled))

    def _phones(self, word: str, style: Style) -> Iterator[tuple[str, Spelling]]:
        """Each sign or grapheme as it is written, with its units if it has any."""
        is_code = not style.is_tonal and _CODE.fullmatch(word)
        written = signs(_MORPHEME_MARK.sub("-", word), style)
        for run in _longest(written, MAX_LETTERS, self._grapheme):
            if spelling := self._grapheme(run):
                units = tuple(phone_unit(s)._replace(label="") for s in self.graphemes[spelling])
            else:
                units = _sign_units(run[0], style)
            yield "".join(run), _SHORT_WORD if is_code and units else units

    def _grapheme(self, run: list[str]) -> str | None:
        """The table's spelling: in this case or the lower, and with these marks or none."""
        if not self.graphemes:
            return None
        exact = unicodedata.normalize("NFC", "".join(run))
        bare = "".join(_MARKS.sub("", unicodedata.normalize("NFD", sign)) for sign in run)
        return next(
            (s for s in (exact, fold(exact), bare, fold(bare)) if s in self.graphemes), None
        )

    def _is_entry(self, run: list[str]) -> bool:
        return bool(self.lexicon) and caseless("".join(run)) in self.lexicon

    def _look_up(self, word: str) -> list[list[str]]:
        forms = (word, _EDGE_MARKS_BUT_APOSTROPHES.sub("", word), _EDGE_MARKS.sub("", word))
        return next((self.lexicon[form] for form in forms if form in self.lexicon), [])


def is_sounded(variants: list[Spelling]) -> bool:
    """False for lone punctuation, labels and notes, which take no time."""
    return variants[0] not in ((), NOTE)


def phone_unit(phone: str) -> Unit:
    if phone.lower() in _NOISE_PHONES:
        return UNKNOWN._replace(label=phone)
    return Unit(phone, f"/{_STRESS.sub('', phone)}/", phone)


@lru_cache(_CACHED_WORDS)
def _sign_units(sign: str, style: Style) -> Spelling:
    """Hangul is decomposed into jamo, and syllabic scripts are romanised."""
    # Japanese gives a Han character several readings, and none is the Mandarin one.
    if _READ_OUT.match(sign) or (style.is_japanese and HAN.match(sign)):
        return _SHORT_WORD
    text = unicodedata.normalize("NFKC", fold(sign))
    text = _SYLLABIC.sub(lambda run: anyascii(run[0]), text).lower()
    letters = _LETTER.finditer(unicodedata.normalize("NFD", text))
    return tuple(Unit(unicodedata.normalize("NFC", one[0]), caseless(one[1])) for one in letters)


def _in_turn(words: Iterable[Spelling]) -> Spelling:
    units: Spelling = ()
    for first, *rest in filter(None, words):
        units += first._replace(follows_space=bool(units)), *rest
    return units


def _longest(
    written: list[str], most: int, is_known: Callable[[list[str]], object]
) -> Iterator[list[str]]:
    """From left to right, the longest run of signs that is known, or else one sign."""
    start = 0
    while start < len(written):
        ends = range(min(len(written), start + most), start + 1, -1)
        end = next((end for end in ends if is_known(written[start:end])), start + 1)
        yield written[start:end]
        start = end


def _is_one_word(joint: str, text: str) -> bool:
    """Inside unspaced text, numbers and words of other scripts stay whole."""
    return joint.isalnum() and not is_unspaced(joint) and is_unspaced(text)
