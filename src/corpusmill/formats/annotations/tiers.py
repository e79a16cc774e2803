"""What ELAN files and TextGrids have in common: tiers of labelled intervals."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

_MARK = " (aligned)"
SUGGESTIONS, ORIGIN = "suggestions", "origin"
LABELS = {"events": {"noise", "speech"}, ORIGIN: {"recognised", "retyped"}}
"""The kinds of our tiers that hold no transcript, and what each may say before any colon."""
_PAIRS = ("words", "phones"), (SUGGESTIONS, ORIGIN)
_OUR_NAME = re.compile(
    r"(?:(?P<speaker>.*) - )?(?P<kind>utterances|words|phones|events|origin|suggestions)"
    r"(?: (?P<lane>\d+))?"
    rf"(?P<marks>(?:{re.escape(_MARK)})*)",
    re.DOTALL,
)


class Interval(NamedTuple):
    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, slots=True)
class Tier:
    name: str
    intervals: list[Interval]
    """Those that have text, in order of time."""
    participant: str = ""
    parent: str = ""
    type: str = ""
    """ELAN's linguistic type."""
    is_timed: bool = True
    """False if its intervals only have the times of those that they divide or describe."""
    is_ours: bool = False
    """An aligner wrote it, and the next alignment takes its place."""

    @property
    def has_single_words(self) -> bool:
        """Nearly all do, since a mark of punctuation may share its word's interval."""
        return 4 * sum(len(one.text.split()) > 1 for one in self.intervals) <= len(self.intervals)


class TierName(NamedTuple):
    """The name of a tier that we write, after the Montreal Forced Aligner's: `Ann - words`."""

    kind: str
    speaker: str = ""
    lane: int = 1
    """Intervals cannot overlap, so a speaker whose utterances do has further tiers."""
    marks: int = 0
    """How often it is marked as the aligned one, to differ from a tier of the user's."""

    def __str__(self) -> str:
        prefix = f"{self.speaker} - " if self.speaker else ""
        return f"{prefix}{self.kind}{f' {self.lane}' * (self.lane > 1)}{_MARK * self.marks}"

    @classmethod
    def parse(cls, name: str) -> "TierName | None":
        if not (match := _OUR_NAME.fullmatch(name)):
            return None
        marks = len(match["marks"]) // len(_MARK)
        return cls(match["kind"], match["speaker"] or "", int(match["lane"] or 1), marks)


def may_be_ours(name: str, labels: Iterable[str]) -> bool:
    """Whether it has a name that we give. One of `LABELS` that is relabelled is a person's."""
    parsed = TierName.parse(name)
    said = (label.partition(": ")[0] if ORIGIN in name else label for label in labels)
    return bool(parsed and (parsed.kind not in LABELS or set(said) <= LABELS[parsed.kind]))


def replaceable(ours: Collection[str]) -> set[str]:
    """Of these names of our tiers. Only its `origin` can show that suggestions hold no edits."""
    kinds = {name: parsed.kind for name in ours if (parsed := TierName.parse(name))}
    lone = (
        n for n in kinds if kinds[n] == SUGGESTIONS and n.replace(SUGGESTIONS, ORIGIN) not in ours
    )
    return {*ours}.difference(lone)


def named_apart(ours: list[Tier], taken: Collection[str]) -> list[Tier]:
    """Our tiers under names that are free. Those of kinds that pair are marked alike."""

    def mark(names: list[str]) -> str:
        marks = ""
        while any(name + marks in taken for name in names):
            marks += _MARK
        return marks

    def fellows(tier: Tier) -> list[str]:
        kinds = next((pair for pair in _PAIRS if tier.type in pair), ())
        return [other.name for other in ours if other is tier or other.type in kinds]

    return [replace(tier, name=tier.name + mark(fellows(tier))) for tier in ours]
