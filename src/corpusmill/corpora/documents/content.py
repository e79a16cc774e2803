"""What a tier's labels say about it, whatever its name."""

from bisect import bisect
from dataclasses import replace

import numpy as np
import regex
from rapidfuzz.distance import Indel

from corpusmill.corpora.matching import spelling
from corpusmill.formats.annotations.suggestions import Timeline
from corpusmill.formats.annotations.tiers import Interval, Tier

# A sentence's number such as `story.012` or `S3`, a ToBI tone, or a letter that stands for a class.
_CODE = regex.compile(r"\S*(?:[._-]\d+|0\d+)|[A-Za-z]\d*|[HL!+*%^ -]+|\P{L}*")
# CHAT's and ACLEW's `0.` is a sound that is no speech, or speech that is not yet written.
_PLACEHOLDER = regex.compile(r"0 ?(?:\[[^\]]*\] ?)?[.!?]|0 \[[^\]]*\]|\?{2,}")
_COUNTED = regex.compile(r"[1-9]\d* ?[.!?]")
_LETTER = regex.compile(r"\p{L}")
_OF_AN_ALPHABET = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]")
_LONGEST_SOUND_S = 0.15
_SAME_TIME = 0.8
_SAME_EDGE_S = 0.1  # Two tiers may have been cut by hand, each on its own.
_ALIKE = 0.7  # Two languages in one alphabet share under half of their letters in order.
_COMPARED_LETTERS = 2000
_FEWEST_TO_FIT, _CLEAR_T = 10, 3.0


def without_placeholders(tier: Tier) -> Tier:
    """Among other numbers, `0.` is one too."""
    if tier.is_ours or any(_COUNTED.fullmatch(one.text) for one in tier.intervals):
        return tier
    return replace(
        tier, intervals=[i for i in tier.intervals if not _PLACEHOLDER.fullmatch(i.text)]
    )


def holds_codes(tier: Tier) -> bool:
    return 2 * sum(bool(_CODE.fullmatch(one.text)) for one in tier.intervals) > len(tier.intervals)


def holds_sounds(tier: Tier) -> bool:
    return bool(np.median([b - a for a, b, _ in tier.intervals]) < _LONGEST_SOUND_S)


def is_alphabetic(tier: Tier) -> bool:
    text = "".join(one.text for one in tier.intervals)
    return 2 * len(_OF_AN_ALPHABET.findall(text)) > len(_LETTER.findall(text))


def meets(tier: Tier, other: Tier) -> bool:
    """Whether most of its intervals overlap one of the other's."""
    timeline = Timeline([] if _are_two_people(tier, other) else other.intervals)
    return 2 * sum(bool(timeline.during(a, b)) for a, b, _ in tier.intervals) > len(tier.intervals)


def coincide(tier: Tier, other: Tier) -> bool:
    """Whether the two are about the same stretches, though one may cut them otherwise."""
    if follows(tier, other):
        return True
    sides = tier.intervals, other.intervals
    ours, theirs, either = map(_time_taken_s, (*sides, sides[0] + sides[1]))
    is_shared = ours + theirs - either > _SAME_TIME * max(ours, theirs)
    return is_shared and not _are_two_people(tier, other)


def follows(tier: Tier, other: Tier) -> bool:
    """Whether it keeps to the other's boundaries, as a second speaker would not."""
    if _are_two_people(tier, other):
        return False
    starts = sorted(interval.start_s for interval in tier.intervals)
    ends = sorted(interval.end_s for interval in tier.intervals)
    shared = sum(_is_among(a, starts) and _is_among(b, ends) for a, b, _ in other.intervals)
    return 2 * shared > min(len(tier.intervals), len(other.intervals))


def divides(tier: Tier, other: Tier) -> bool:
    """Whether it cuts the other's intervals into single labels."""
    return len(tier.intervals) > len(other.intervals) and tier.has_single_words


def spell_alike(tier: Tier, other: Tier) -> bool:
    """Whether the two have nearly the same letters, where both have any."""
    ours, theirs = (
        "".join(spelling(text) for text in side)[:_COMPARED_LETTERS]
        for side in zip(("", ""), *(pair[1:] for pair in _paired(tier, other)), strict=True)
    )
    return bool(ours) and Indel.normalized_similarity(ours, theirs) >= _ALIKE


def fits_better(tier: Tier, other: Tier) -> bool:
    """Whether the time that each stretch of speech takes follows its letters clearly more closely.

    A translation is long where the speech is long, but only roughly.
    """
    rows = [(s, len(spelling(a)), len(spelling(b))) for s, a, b in _paired(tier, other) if s > 0]
    if len(rows) < _FEWEST_TO_FIT:
        return False
    seconds, *letters = np.log(rows).T
    designs = (np.column_stack([own, np.ones_like(own)]) for own in letters)
    ours, theirs = (np.abs(seconds - one @ np.linalg.lstsq(one, seconds)[0]) for one in designs)
    gains = theirs - ours
    return bool(gains.mean() > _CLEAR_T * (gains.std(ddof=1) + 1e-3) / np.sqrt(len(rows)))


def labels_words(tier: Tier, words: list[Interval]) -> bool:
    """Whether it has single labels that are not the words which another tier has there."""
    if not (words and tier.has_single_words):
        return False
    middles = [(word.start_s + word.end_s) / 2 for word in words]
    spoken = 0
    for start_s, end_s, label in tier.intervals:
        inside = words[bisect(middles, start_s) : bisect(middles, end_s)]
        spoken += any(spelling(word.text) in spelling(label) for word in inside)
    return 2 * spoken < len(tier.intervals)


def _are_two_people(tier: Tier, other: Tier) -> bool:
    return bool(tier.participant and other.participant and tier.participant != other.participant)


def _time_taken_s(intervals: list[Interval]) -> float:
    starts, ends = np.sort([one[:2] for one in intervals], axis=0).T
    return float((ends - np.maximum(starts, [-np.inf, *ends[:-1]])).sum())


def _paired(tier: Tier, other: Tier) -> list[tuple[float, str, str]]:
    """The length of each span of the coarser tier in which both have text, and the text of each."""
    spans = sorted({one[:2] for one in min(tier.intervals, other.intervals, key=len)})
    ours, theirs = (_texts_in(spans, one.intervals) for one in (tier, other))
    return [(b - a, x, y) for (a, b), x, y in zip(spans, ours, theirs, strict=True) if x and y]


def _texts_in(spans: list[tuple[float, float]], intervals: list[Interval]) -> list[str]:
    ordered = sorted(intervals, key=lambda one: one.start_s + one.end_s)
    middles = [(one.start_s + one.end_s) / 2 for one in ordered]
    inside = (ordered[bisect(middles, a) : bisect(middles, b)] for a, b in spans)
    return [" ".join(one.text for one in own) for own in inside]


def _is_among(time_s: float, edges: list[float]) -> bool:
    return bisect(edges, time_s - _SAME_EDGE_S) < bisect(edges, time_s + _SAME_EDGE_S)
