"""Testing a field of a piece's metadata against `speech.filter.metadata`."""

import math

from corpusmill.config.speech.datasets import FieldFilter
from corpusmill.normalize import caseless

# YAML reads these as true and false, so the code of Norwegian arrives as the second.
_TRUTHS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}


def passes(value: object, test: FieldFilter) -> bool:
    """`value` is None if the record lacks the field."""
    text = "" if value is None else str(value)
    return (
        (test.one_of is None or any(_is_same(text, wanted) for wanted in test.one_of))
        and not any(_is_same(text, unwanted) for unwanted in test.none_of)
        and (test.min is None or number_in(text) >= test.min)
        and (test.max is None or number_in(text) <= test.max)
    )


def number_in(text: str) -> float:
    """With a decimal point or comma. NaN if it is no number."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _is_same(text: str, wanted: bool | str) -> bool:
    if isinstance(wanted, bool):
        return caseless(text) in _TRUTHS[wanted]
    return caseless(text).removesuffix(".0") == caseless(wanted).removesuffix(".0")
