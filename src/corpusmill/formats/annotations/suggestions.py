"""The tier `suggestions`, which has a recogniser's text for a person to correct.

The tier `origin` beside it repeats what was recognised. So the file itself shows what a person has
changed, wherever it is copied to.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from corpusmill.formats.annotations.tiers import ORIGIN, SUGGESTIONS, Interval, Tier, TierName
from corpusmill.formats.decisions import letters_of, occurrences

_SAME_EDGE_S = 0.002  # ELAN rounds times.


class Retyped(NamedTuple):
    """A suggestion that a person has changed or added. One that they deleted has no text."""

    start_s: float
    end_s: float
    text: str
    heard: str = ""
    """What the recogniser had written there, unless the edges have moved too."""

    @property
    def interval(self) -> Interval:
        return Interval(*self[:3])

    def moved(self, by_s: float) -> "Retyped":
        return self._replace(start_s=self.start_s + by_s, end_s=self.end_s + by_s)


class Timeline:
    """Intervals, found by time."""

    def __init__(self, intervals: Iterable[Interval]) -> None:
        self._intervals = sorted(intervals)
        self._starts = [one.start_s for one in self._intervals]
        self._reached = [*accumulate((one.end_s for one in self._intervals), max)]

    def during(self, start_s: float, end_s: float) -> list[Interval]:
        first, end = bisect_right(self._reached, start_s), bisect_left(self._starts, end_s)
        return [one for one in self._intervals[first:end] if one.end_s > start_s]

    def covers(self, start_s: float, end_s: float) -> bool:
        """Whether one of them holds its middle."""
        return bool(self.during((start_s + end_s) / 2, (start_s + end_s) / 2))


def is_suggestions(tier: Tier) -> bool:
    return bool((name := TierName.parse(tier.name)) and name.kind == SUGGESTIONS)


def has_suggestions(tiers: list[Tier]) -> bool:
    """Or had them, since either tier may have been deleted."""
    names = ((tier, TierName.parse(tier.name)) for tier in tiers if tier.intervals)
    return any(is_suggestions(t) or (t.is_ours and n and n.kind == ORIGIN) for t, n in names)


def retyped_in(tiers: list[Tier]) -> list[Retyped]:
    """In order of time. Suggestions that have lost their `origin` show no changes."""
    origins = {tier.name: tier.intervals for tier in tiers if tier.is_ours}
    found: list[Retyped] = []
    for tier in filter(is_suggestions, tiers):
        if marks := origins.get(tier.name.replace(SUGGESTIONS, ORIGIN)):
            left = Timeline(tier.intervals)
            deleted = (
                Retyped(a, b, "", _heard(label)) for a, b, label in marks if not left.during(a, b)
            )
            found = overlaid(found, {*deleted, *_changed(tier.intervals, Timeline(marks))})
    return found


def overlaid(earlier: Iterable[Retyped], later: Iterable[Retyped]) -> list[Retyped]:
    """The later ones, and the earlier ones that none of them overlaps."""
    later = [*later]
    taken = Timeline(one.interval for one in later)
    return sorted(later + [one for one in earlier if not taken.during(one.start_s, one.end_s)])


def suggestion_tiers(
    recognised: list[Interval], retyped: list[Retyped]
) -> dict[str, list[Interval]]:
    """The intervals of both tiers. A person's text takes the place of the recogniser's."""
    typed = Timeline(one.interval for one in retyped)
    rows = [(one.interval, f"retyped: {one.heard}".removesuffix(": ")) for one in retyped]
    for start_s, end_s, text in (one for one in recognised if not typed.covers(*one[:2])):
        for other in typed.during(start_s, end_s):
            if other.start_s + other.end_s < start_s + end_s:
                start_s = other.end_s
            else:
                end_s = min(end_s, other.start_s)
        rows.append((Interval(start_s, end_s, text), f"recognised: {text}"))
    return {
        SUGGESTIONS: [interval for interval, _ in rows if interval.text],
        ORIGIN: [interval._replace(text=label) for interval, label in rows],
    }


def _changed(suggestions: list[Interval], origin: Timeline) -> Iterator[Retyped]:
    """To divide, join or move suggestions changes none of their words, unless some are lost."""
    others = Timeline(suggestions)
    for one in (one._replace(text=" ".join(one.text.split())) for one in suggestions):
        marks = origin.during(one.start_s, one.end_s)
        heard = " ".join(_heard(mark.text) for mark in marks)
        is_in_place = len(marks) == 1 and (
            max(abs(marks[0].start_s - one.start_s), abs(marks[0].end_s - one.end_s)) < _SAME_EDGE_S
        )
        readings = [
            _cut_off(one, head, tail, marks, others) for head, tail in _around(one.text, heard)
        ]
        # Of a word that was heard twice, the one is lost whose time is no longer covered.
        lost = min(readings, key=lambda own: (len(own), len(own) - len(_lasting(own))), default=[])
        if lost or not readings or all(mark.text.startswith("retyped") for mark in marks):
            yield Retyped(*one, heard if is_in_place else "")
            yield from _lasting(lost)


def _cut_off(
    one: Interval, head: str, tail: str, marks: list[Interval], others: Timeline
) -> list[Retyped]:
    """The words heard before and after a suggestion's own that its neighbours do not have.

    A neighbour that was retyped may stand for any of them.
    """
    start_s, end_s = marks[0].start_s, marks[-1].end_s
    near = others.during(start_s, end_s)
    if before := [other for other in near if other.start_s < one.start_s]:
        rests = [rest for _, rest in _around(before[-1].text, head)]
        start_s, head = before[-1].end_s, min(rests, key=len, default="")
    if after := [other for other in near if other.start_s > one.start_s]:
        rests = [rest for rest, _ in _around(after[0].text, tail)]
        end_s, tail = after[0].start_s, min(rests, key=len, default="")
    sides = Retyped(start_s, one.start_s, "", head), Retyped(one.end_s, end_s, "", tail)
    return [side for side in sides if side.heard]


def _around(text: str, heard: str) -> Iterator[tuple[str, str]]:
    """What is heard before and after the text, wherever it occurs with any spacing."""
    places = [n for n, letter in enumerate(heard) if not letter.isspace()]
    for start in occurrences(text, heard) if (length := len(letters_of(text))) else ():
        yield heard[: places[start]].strip(), heard[places[start + length - 1] + 1 :].strip()


def _lasting(stretches: list[Retyped]) -> list[Retyped]:
    return [one for one in stretches if one.end_s - one.start_s >= _SAME_EDGE_S]


def _heard(label: str) -> str:
    return label.partition(": ")[2]
