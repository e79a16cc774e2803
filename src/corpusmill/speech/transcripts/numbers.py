"""Finding the numbers, ordinals, amounts and months in a text, each with the ways to say it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex
from babel import Locale
from babel.numbers import get_currency_name
from babel.units import format_unit

from corpusmill.corpora.cleaning import OUTSIDE_A_WORD
from corpusmill.speech.transcripts.numerals import (
    RARE,
    UNUSUAL,
    Costs,
    Numerals,
    cheapest,
    dearer,
    rules_for,
)

_CURRENCIES = {
    **{"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW"},
    **{"₺": "TRY", "₴": "UAH", "₪": "ILS", "₦": "NGN", "₫": "VND", "฿": "THB", "₱": "PHP"},
}
_CENTS = {"$": ("cent", "cents"), "€": ("cent", "cents"), "£": ("penny", "pence")}  # In English.
_SIGN = f"[%{''.join(_CURRENCIES)}]"
_DIGITS = r"\d{1,3}(?: \d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,:/]\d+)*"
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_MAX_ORDINAL_DIGITS = 4
_MIN_MONTH_LETTERS = 3


class Number(NamedTuple):
    start: int
    end: int
    readings: Costs


@cache
def number_speller(language: str | None) -> "NumberSpeller | None":
    """None if the language has no rules."""
    rules = language and rules_for(language)
    return NumberSpeller(rules) if rules else None


class NumberSpeller:
    def __init__(self, rules: str) -> None:
        self._numerals, self._locale = Numerals(rules), Locale.parse(rules)
        self._months = _months(self._locale)
        multiples = (
            self._numerals.plain(n * 1000**power) for n in (1, 2, 5) for power in (1, 2, 3)
        )
        self._pattern = regex.compile(
            rf"{OUTSIDE_A_WORD}(?:(?P<minus>(?<!\S)[-−])?(?:"
            rf"(?P<sign>{_SIGN}) ?(?P<digits>{_DIGITS})(?P<scale> \L<scales>\b)?"
            rf"|(?P<digits>{_DIGITS})"
            rf"(?: ?(?P<sign>{_SIGN})(?!\d)|(?P<ending>[-']?\p{{Cased}}+|\.))?)"
            r"|(?P<roman>(?=[IVXL]{2})(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=\w)\b"
            r"|(?P<month>\L<months>)(?:\.(?= [\p{Ll}\d]|\p{P})|(?=\.)))",
            scales=[text.split()[-1] for text in multiples],
            months=[*self._months] or ["\0"],
        )

    def find(self, text: str) -> Iterator[Number]:
        for match in self._pattern.finditer(text):
            if match[0].count("/") == 1:
                continue  # CLDR has no words for fractions, and digits can be filtered out.
            if match["month"]:
                readings = dict.fromkeys([*self._months[match["month"]], match[0]], 0.0)
            elif match["roman"]:
                readings = cheapest(self._bare(str(_roman(match[0]))), {match[0]: 0})
            else:
                readings = self._amount(match) if match["sign"] else self._with_ending(match)
            if minus := match["minus"]:  # A hyphen there may also be a dash.
                signed = {self._numerals.minus + text: cost for text, cost in readings.items()}
                readings = cheapest(
                    signed, {minus + t: c for t, c in readings.items() if minus == "-"}
                )
            yield Number(*match.span(), readings)

    def _is_date(self, match: regex.Match[str]) -> bool:
        text, (start, end) = match.string, match.span()
        beside = text[max(0, start - 20) : start].split()[-1:] + text[end : end + 20].split()[:1]
        names = ((w.rstrip(".,"), self._months.get(w[:_MIN_MONTH_LETTERS], ())) for w in beside)
        return any(name.startswith(word) for word, own in names for name in own)

    def _bare(self, digits: str, is_date: bool = False) -> Costs:
        """A date or a monarch has an ordinal that is written as a cardinal."""
        ordinals = self._ordinals(digits) if len(digits) <= 2 else {}
        if self._numerals.is_english:
            ordinals |= {f"the {text}": UNUSUAL for text in ordinals}
        return cheapest(self._numerals.readings(digits), dearer(ordinals, 0 if is_date else RARE))

    def _ordinals(self, digits: str) -> Costs:
        is_small = digits.isdecimal() and len(digits) <= _MAX_ORDINAL_DIGITS
        return self._numerals.ordinals(int(digits)) if is_small else {}

    def _with_ending(self, match: regex.Match[str]) -> Costs:
        digits, ending = match["digits"], match["ending"] or ""
        ordinals = self._ordinals(digits)
        if ending in ("", "."):
            kept = {
                text + ending: cost
                for text, cost in self._bare(digits, self._is_date(match)).items()
            }
            is_ordinal = ending and self._numerals.is_dotted and match.end() < len(match.string)
            return cheapest(ordinals if is_ordinal else {}, kept)
        letters = ending.lstrip("-'").lower()
        fitting = {text: 0.0 for text in ordinals if text.endswith(letters) or letters in "ºª"}
        if fitting and len(letters) > 1:
            return fitting
        readings = self._numerals.readings(digits)
        if self._numerals.is_english and letters == "s":
            return {regex.sub("y$", "ie", text) + "s": cost for text, cost in readings.items()}
        apart = {text + " " * ending[0].isalpha() + ending: c for text, c in readings.items()}
        return cheapest(fitting, apart)  # One letter may end an ordinal, or be a unit: 2e, 5h.

    def _amount(self, match: regex.Match[str]) -> Costs:
        sign, digits, scale = match["sign"], match["digits"], match["scale"] or ""
        offers = [self._counted(digits, sign, scale)]
        if sign != "%" and not scale and (cents := regex.fullmatch(r"(.+)[.,](\d\d)", digits)):
            offers.insert(0, self._with_cents(self._counted(cents[1], sign), int(cents[2]), sign))
        return cheapest(*offers)

    def _counted(self, digits: str, sign: str, scale: str = "") -> Costs:
        whole = regex.sub(r"\D", "", digits)
        count = 10**6 if scale else int(whole[-9:])
        readings = self._numerals.readings(digits)
        return {
            unit.replace("{}", text + scale): cost + more
            for unit, more in self._units(sign, count).items()
            for text, cost in readings.items()
        }

    def _units(self, sign: str, count: int) -> Costs:
        """Each has `{}` for the number. People shorten `US dollars`, so each word is offered."""
        if sign == "%":
            text = format_unit(count, "concentr-percent", format="0", locale=self._locale)
            return {regex.sub(r"\d+", "{}", text): 0}
        name = get_currency_name(_CURRENCIES[sign], count, self._locale)
        words = [word for word in regex.split(r"[\s-]", name) if len(word) > 3]
        words = words[-1:] if self._numerals.is_english else words
        before = {f"{word} {{}}": RARE for word in words if not self._numerals.is_english}
        return {f"{{}}{self._numerals.space}{word}": 0.0 for word in [*words, name]} | before

    def _with_cents(self, wholes: Costs, cents: int, sign: str) -> Costs:
        tails = [f" {self._numerals.plain(cents)}" * bool(cents)]
        if cents and self._numerals.is_english and sign in _CENTS:
            tails += [f"{joint}{tails[0]} {_CENTS[sign][cents > 1]}" for joint in (" and", "")]
        return {whole + tail: cost for whole, cost in wholes.items() for tail in tails}


def _months(locale: Locale) -> dict[str, list[str]]:
    """Each opening of a month's name, with the names that it may stand for."""
    months: dict[str, list[str]] = {}
    for name in (name for use in locale.months.values() for name in use["wide"].values()):
        for form in dict.fromkeys([name, name.capitalize()]):
            for length in range(_MIN_MONTH_LETTERS, min(len(form), _MIN_MONTH_LETTERS + 2)):
                months.setdefault(form[:length], []).append(form)
    return months


def _roman(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
