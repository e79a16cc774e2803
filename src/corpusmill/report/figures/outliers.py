"""Suggesting bounds for `speech.filter` from a corpus's own outliers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from corpusmill.config.measures import MEASURES

_FEWEST = 10
_DEVIATIONS = 3 * 1.4826  # Three standard deviations, in median absolute deviations.


@dataclass(frozen=True)
class SuggestedBound:
    setting: str
    value: float
    leaves_out: int


def suggest_bounds(values: Sequence[float], name: str) -> Iterator[SuggestedBound]:
    """By the median and the spread on its other side, which hold even if a third is bad."""
    if len(values) < _FEWEST:
        return
    array = np.asarray(values)
    median = float(np.median(array))
    for side, least in (MEASURES[name].outliers or {}).items():
        sign = -1 if side == "min" else 1
        inwards = sign * (median - array)
        reach = max(least, _DEVIATIONS * float(np.median(inwards[inwards >= 0])))
        bound = round(median + sign * reach, 1 - math.floor(math.log10(reach)))
        if outliers := int((sign * array > sign * bound).sum()):
            yield SuggestedBound(f"{side}_{name}", bound, outliers)
