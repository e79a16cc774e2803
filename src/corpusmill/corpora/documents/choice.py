"""Choosing the tiers that say what was spoken, and reading utterances from them."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby, permutations

import regex

from corpusmill.corpora.documents.roles import ancestors, role_of
from corpusmill.corpora.documents.timings import timed_tiers
from corpusmill.corpora.documents.turns import Turn
from corpusmill.corpora.matching import spelling
from corpusmill.formats.annotations.suggestions import is_suggestions
from corpusmill.formats.annotations.tiers import Interval, Tier, TierName
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import fold

UNCLEAR = "unclear_tiers"
"""The reason of an error that stops the build, since a guess would spoil the whole corpus."""

# A sentence's number such as `story.012` or `S3`, a ToBI tone, or a letter that stands for a class.
_CODE = regex.compile(r"\S*(?:[._-]\d+|0\d+)|[A-Za-z]\d*|[HL!+*%^ -]+|\P{L}*")
_SAME_EDGE_S = 0.1  # Two tiers may have been cut by hand, each on its own.


def is_named(tier: str, wanted: str) -> bool:
    """`tx@*` and `tx` both name `tx@Ann`."""
    name, pattern = fold(tier), fold(wanted)
    return pattern in (name, name.partition("@")[0]) or fnmatchcase(name, pattern)


def choose_tiers(tiers: list[Tier], wanted: Sequence[str] | None) -> list[Tier]:
    """Those that are named, or else the transcriptions; `RecordError` if there are none."""
    written = [tier for tier in tiers if tier.intervals]
    if any(map(is_suggestions, written)):
        written = [tier for tier in written if not _may_be_recognised(tier)]
    if wanted:
        chosen = [tier for tier in written if any(is_named(tier.name, name) for name in wanted)]
        chosen = [tier for tier in chosen if not tier.is_ours] or chosen
    else:
        chosen = _transcriptions(written, tiers) or _word_tiers(written)
    if written and not chosen:
        problem = "is among `tiers`" if wanted else "looks like a transcription"
        raise RecordError("missing_tier", f"none of its tiers {problem}: {_listed(written)}")
    return chosen


def _may_be_recognised(tier: Tier) -> bool:
    """Beside suggestions, only the `utterances` among our tiers are sure to be a person's."""
    name = TierName.parse(tier.name)
    return is_suggestions(tier) or bool(
        name and name.kind != "utterances" and (tier.is_ours or name.kind == "words")
    )


def turns_of(tier: Tier, speaker: str) -> Iterator[Turn]:
    """An interval is an utterance, and a tier of words is one utterance of the whole recording."""
    intervals, name = tier.intervals, TierName.parse(tier.name)
    if not (tier.is_timed and role_of(tier) == "words" and tier.has_single_words):
        for (start_s, end_s), parts in groupby(intervals, key=lambda one: one[:2]):
            yield Turn(speaker, start_s, end_s, " ".join(part.text for part in parts))
        return
    text = " ".join(interval.text for interval in intervals)
    if name and name.lane > 1:
        yield Turn(speaker, intervals[0].start_s, intervals[-1].end_s, text)
    else:
        yield Turn(speaker, 0.0, None, text)


def _transcriptions(written: list[Tier], tiers: list[Tier]) -> list[Tier]:
    possible = [tier for tier in written if role_of(tier) in ("speech", "unknown")]
    words = sorted(word for tier in timed_tiers(written, "words") for word in tier.intervals)
    worded = [tier for tier in possible if not (_holds_codes(tier) or _labels_words(tier, words))]
    possible = worded or ([] if _word_tiers(written) else possible)
    chosen = [
        tier
        for tier in possible
        if not any(_annotates(tier, other, tiers) for other in possible if other is not tier)
    ]
    for one, other in permutations(chosen, 2):
        is_one_voice = one.participant and one.participant == other.participant
        if _follows(one, other) or (is_one_voice and role_of(one) == "unknown"):
            raise RecordError(
                UNCLEAR,
                f"either {other.name!r} or {one.name!r} may be the transcription. "
                f"Its tiers are:\n  {_listed(written, separator=chr(10) + '  ')}",
            )
    return chosen


def _word_tiers(written: list[Tier]) -> list[Tier]:
    return timed_tiers(written, "words") or [tier for tier in written if role_of(tier) == "words"]


def _annotates(tier: Tier, other: Tier, tiers: list[Tier]) -> bool:
    """Whether a tier only describes or divides the speech that another one transcribes."""
    is_child = any(other is ancestor for ancestor in ancestors(tier, tiers))
    is_finer = len(tier.intervals) > len(other.intervals) and tier.has_single_words
    if role_of(tier) == role_of(other):
        return (is_child and role_of(tier) == "unknown") or (
            is_finer and (is_child or _follows(tier, other))
        )
    is_one_voice = tier.participant and tier.participant == other.participant
    return role_of(tier) == "unknown" and bool(is_child or is_one_voice or _follows(tier, other))


def _follows(tier: Tier, other: Tier) -> bool:
    """Whether it keeps to the other's boundaries, as a second speaker would not."""
    if tier.participant and other.participant and tier.participant != other.participant:
        return False
    starts = sorted(interval.start_s for interval in tier.intervals)
    ends = sorted(interval.end_s for interval in tier.intervals)
    shared = sum(_is_among(a, starts) and _is_among(b, ends) for a, b, _ in other.intervals)
    return 2 * shared > min(len(tier.intervals), len(other.intervals))


def _is_among(time_s: float, edges: list[float]) -> bool:
    return bisect(edges, time_s - _SAME_EDGE_S) < bisect(edges, time_s + _SAME_EDGE_S)


def _holds_codes(tier: Tier) -> bool:
    return 2 * sum(bool(_CODE.fullmatch(one.text)) for one in tier.intervals) > len(tier.intervals)


def _labels_words(tier: Tier, words: list[Interval]) -> bool:
    """Whether it has single labels that are not the words which another tier has there."""
    if not (words and tier.has_single_words):
        return False
    middles = [(word.start_s + word.end_s) / 2 for word in words]
    spoken = 0
    for start_s, end_s, label in tier.intervals:
        inside = words[bisect(middles, start_s) : bisect(middles, end_s)]
        spoken += any(spelling(word.text) in spelling(label) for word in inside)
    return 2 * spoken < len(tier.intervals)


def _listed(tiers: list[Tier], separator: str = "; ") -> str:
    return separator.join(f"{tier.name!r}, such as {_sample(tier.intervals[0])}" for tier in tiers)


def _sample(interval: Interval) -> str:
    return repr(interval.text[:40] + "…" * (len(interval.text) > 40))
