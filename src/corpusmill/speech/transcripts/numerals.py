"""The ways to say a string of digits, by the spell-out rules of Unicode's CLDR."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import regex
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from corpusmill.normalize import UNSPACED

Costs = dict[str, float]
"""Readings with the cost of each in nats, the usual one first."""

UNUSUAL, RARE = 2.0, 6.0
_MAX_DIGITS = 15
_ALIASES = {"nb": "no", "tl": "fil", "cmn": "zh"}
_DOTTED = regex.compile(r"(bs|cs|da|de|et|fi|fo|hr|hu|is|lb|lv|nn|no|pl|se|sk|sl|sr|tr)(_.*)?")
_UNSPOKEN_RULES = regex.compile("financial|latn|days|smaller|larger|priv")
_GROUPED = regex.compile(r"[^\D0]\d{0,2}([,. ])(?:\d{2,3}\1)*\d{3}")
_DECIMAL = regex.compile(r"(.+)[.,](\d+)")


def rules_for(language: str) -> str | None:
    """The name of the nearest rules to a BCP 47 code, such as `fr_BE` or `fr`."""
    base, *subtags = regex.split("[-_]", language.lower())
    base = _ALIASES.get(base, base)
    names = {name.lower(): name for name in RbnfEngine.get_supported_languages()}
    wanted = [*(f"{base}_{subtag}" for subtag in subtags), base]
    return next((names[name] for name in wanted if name in names), None)


def cheapest(*offers: Costs) -> Costs:
    merged: Costs = {}
    for text, cost in (pair for offer in offers for pair in offer.items()):
        merged[text] = min(cost, merged.get(text, cost))
    return merged


def dearer(costs: Costs, more: float) -> Costs:
    return {text: cost + more for text, cost in costs.items()}


class Numerals:
    def __init__(self, rules: str) -> None:
        self._engine = RbnfEngine.for_language(rules)
        self.is_english = rules.startswith("en")
        self.is_dotted = bool(_DOTTED.fullmatch(rules))  # It writes an ordinal as `3.`.
        self.space = "" if regex.match(UNSPACED, self.plain(1)) else " "

    def plain(self, number: int) -> str:
        return next(iter(self.cardinals(number)), str(number))

    def cardinals(self, number: int) -> Costs:
        """In every gender and case."""
        found = self._by_rules(number, "spellout-(numbering(?!-year)|cardinal)")
        if not self.is_english:
            return found
        leading = r"^one (?=hundred|thousand|[mb]illion)"
        return cheapest(found, {regex.sub(leading, "a ", text): UNUSUAL for text in found})

    def ordinals(self, number: int) -> Costs:
        return self._by_rules(number, "spellout-ordinal")

    def readings(self, digits: str) -> Costs:
        """Marks between the digits may group them, open a fraction, or part several numbers."""
        if digits.isdecimal():
            return self._whole(digits)
        offers = [self._whole(regex.sub(r"\D", "", digits))] if _GROUPED.fullmatch(digits) else []
        if (match := _DECIMAL.fullmatch(digits)) and _is_whole(match[1]):
            offers.append(dearer(self._decimal(match[1], match[2]), UNUSUAL * bool(offers)))
        return cheapest(*offers, dearer(self._in_turn(digits), RARE * bool(offers)))

    def _whole(self, digits: str) -> Costs:
        if len(digits) > _MAX_DIGITS:
            return self._one_by_one(digits)
        number = int(digits)
        if len(digits) > 1 and not int(digits[0]):
            return cheapest(self._one_by_one(digits), dearer(self.cardinals(number), UNUSUAL))
        # In unspaced scripts a year is read digit by digit.
        is_year = 1000 <= number < 3000 and self.space
        years = self._by_rules(number, "spellout-numbering-year") if is_year else {}
        singly = self._one_by_one(digits) if len(digits) > 2 or not number else {}
        colloquial = dict.fromkeys(self._by_hundreds(number), UNUSUAL)
        found = cheapest(years, self.cardinals(number), colloquial, dearer(singly, RARE))
        return found or self._one_by_one(digits)

    def _by_hundreds(self, number: int) -> Iterator[str]:
        """As in "sixteen hundred and fifty" and "three forty-seven", which CLDR lacks."""
        if self.is_english and 100 < number < 10_000:
            hundreds, rest = self.plain(number // 100), number % 100
            if rest:
                yield f"{hundreds} {'oh ' * (rest < 10)}{self.plain(rest)}"
            if number // 100 % 10:
                for joint in ("", "and "):
                    yield f"{hundreds} hundred" + f" {joint}{self.plain(rest)}" * bool(rest)

    def _one_by_one(self, digits: str) -> Costs:
        text = self.space.join(self.plain(int(digit)) for digit in digits)
        return {text: 0, **({text.replace("zero", "oh"): 0} if self.is_english else {})}

    def _decimal(self, whole: str, fraction: str) -> Costs:
        tails = cheapest(self._one_by_one(fraction), dict([*self._whole(fraction).items()][:1]))
        head = self.plain(int(regex.sub(r"\D", "", whole)[:_MAX_DIGITS]))
        return {head + self._point + tail: cost for tail, cost in tails.items()}

    def _in_turn(self, digits: str) -> Costs:
        """As in a time or a date. The last number may open with a zero, or be left out."""
        *firsts, last = regex.split(r"\D", digits)
        head = " ".join(next(iter(self._whole(one.lstrip("0") or "0"))) for one in firsts)
        found = {f"{head} {tail}": cost for tail, cost in self._whole(last).items()}
        if last == "00":
            return ({f"{head} o'clock": 0.0} if self.is_english else {}) | {head: 0.0} | found
        return found

    @cached_property
    def _point(self) -> str:
        """With its spaces. The library misreads some fractions, so only this is taken from one."""
        points = Counter[str]()
        for name in self._names("spellout-(numbering|cardinal)"):
            one, both = (next(iter(self._by_rules(n, f"{name}$")), "") for n in (1, "1.1"))
            if one and (match := regex.fullmatch(rf"{one}(.*\w.*){one}", both)):
                points[match[1]] += 1
        return max(points, key=lambda point: (len(point.split()) == 1, points[point]), default=" ")

    @cached_property
    def minus(self) -> str:
        """With its space. Empty if the rules have no such word."""
        return self.plain(-1).removesuffix(self.plain(1)).strip("-1")

    def _names(self, pattern: str) -> list[str]:
        public = (name for name, rules in self._engine.rulesets.items() if not rules.is_private)
        return [n for n in public if regex.match(pattern, n) and not _UNSPOKEN_RULES.search(n)]

    def _by_rules(self, number: int | str, pattern: str) -> Costs:
        found: Costs = {}
        for name in self._names(pattern):
            with suppress(RbnfError):  # Some rules stop at a million, or have no fractions.
                text = self._engine.format_number(number, ruleset_names=[name]).text
                found.setdefault(" ".join(text.replace(",", "").split()), 0.0)
        return {text: 0.0 for text in found if text}


def _is_whole(digits: str) -> bool:
    return len(digits) <= _MAX_DIGITS and (digits.isdecimal() or bool(_GROUPED.fullmatch(digits)))
