"""Choosing the tiers that say what was spoken, and reading utterances from them."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby, permutations

from corpusmill.corpora.documents.content import (
    divides,
    fits_better,
    follows,
    holds_codes,
    labels_words,
    spell_alike,
)
from corpusmill.corpora.documents.roles import ancestors, role_of
from corpusmill.corpora.documents.timings import timed_tiers
from corpusmill.corpora.documents.turns import Turn
from corpusmill.formats.annotations.suggestions import has_suggestions, is_suggestions
from corpusmill.formats.annotations.tiers import Interval, Tier, TierName
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import fold

UNCLEAR = "unclear_tiers"
"""The reason of an error that stops the build, since a guess would spoil the whole corpus."""


def is_named(tier: str, wanted: str) -> bool:
    """`tx@*` and `tx` both name `tx@Ann`."""
    name, pattern = fold(tier), fold(wanted)
    return pattern in (name, name.partition("@")[0]) or fnmatchcase(name, pattern)


def choose_tiers(tiers: list[Tier], wanted: Sequence[str] | None) -> list[Tier]:
    """Those that are named, or else the transcriptions; `RecordError` if there are none."""
    written = [tier for tier in tiers if tier.intervals]
    if has_suggestions(tiers):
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
    if not (name := TierName.parse(tier.name)) or name.kind == "utterances":
        return False
    # Only an ELAN file says who made a tier.
    return tier.is_ours or is_suggestions(tier) or (not tier.type and tier.has_single_words)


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
    worded = [tier for tier in possible if not (holds_codes(tier) or labels_words(tier, words))]
    possible = worded or ([] if _word_tiers(written) else possible)
    rivals = worded + [tier for tier in _word_tiers(written) if not tier.is_ours]
    possible = [tier for tier in possible if not _translates(tier, rivals, tiers)]
    chosen = [
        tier
        for tier in possible
        if not any(_annotates(tier, other, tiers) for other in possible if other is not tier)
    ]
    for one, other in permutations(chosen, 2):
        is_one_voice = one.participant and one.participant == other.participant
        if follows(one, other) or (is_one_voice and role_of(one) == "unknown"):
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
    is_child = _depends(tier, other, tiers)
    if role_of(tier) == role_of(other):
        # Untimed words beside other text may be the transcription, and that its translation.
        is_part = follows(tier, other) and (tier.is_timed or spell_alike(tier, other))
        return (is_child and role_of(tier) == "unknown") or (
            divides(tier, other) and (is_child or is_part)
        )
    is_one_voice = tier.participant and tier.participant == other.participant
    return role_of(tier) == "unknown" and bool(is_child or is_one_voice or follows(tier, other))


def _translates(tier: Tier, others: list[Tier], tiers: list[Tier]) -> bool:
    """Whether the content shows that another tier has what is said in its intervals."""
    rivals = [o for o in others if o is not tier and follows(o, tier) and not spell_alike(o, tier)]
    if any(fits_better(rival, tier) for rival in rivals if not rival.has_single_words):
        return True
    if role_of(tier) == "speech" or _is_divided(tier, tiers):
        return False
    return any(
        _is_divided(rival, tiers) if role_of(rival) != "words" else not _depends(rival, tier, tiers)
        for rival in rivals
    )


def _is_divided(tier: Tier, tiers: list[Tier]) -> bool:
    """Into its words, as a transcription is and a translation is not."""
    finer = (other for other in tiers if not other.is_ours and divides(other, tier))
    return any(spell_alike(other, tier) for other in finer)


def _depends(tier: Tier, other: Tier, tiers: list[Tier]) -> bool:
    return any(other is ancestor for ancestor in ancestors(tier, tiers))


def _listed(tiers: list[Tier], separator: str = "; ") -> str:
    return separator.join(f"{tier.name!r}, such as {_sample(tier.intervals[0])}" for tier in tiers)


def _sample(interval: Interval) -> str:
    return repr(interval.text[:40] + "…" * (len(interval.text) > 40))
