"""Choosing the tiers that say what was spoken."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import permutations
from math import inf

from corpusmill.corpora.documents.content import (
    coincide,
    divides,
    fits_better,
    follows,
    holds_codes,
    holds_sounds,
    is_alphabetic,
    labels_words,
    meets,
    spell_alike,
)
from corpusmill.corpora.documents.roles import ancestors, role_of
from corpusmill.corpora.documents.timings import timed_tiers
from corpusmill.formats.annotations.suggestions import has_suggestions, is_suggestions
from corpusmill.formats.annotations.tiers import Interval, Tier, TierName
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import fold

UNCLEAR = "unclear_tiers"
"""The reason of an error that stops the build, since a guess would spoil the whole corpus."""

Fitting = Mapping[str, Sequence[str]]
"""The tiers that clearly fit the audio, the best first, each with those that fit far worse."""


def is_named(tier: str, wanted: str) -> bool:
    """`tx@*` and `tx` both name `tx@Ann`."""
    name, pattern = fold(tier), fold(wanted)
    return pattern in (name, name.partition("@")[0]) or fnmatchcase(name, pattern)


def choose_tiers(tiers: list[Tier], wanted: Sequence[str] | None, heard: Fitting) -> list[Tier]:
    """Those that are named, or else the transcriptions; `RecordError` if there are none."""
    written = [tier for tier in tiers if tier.intervals]
    if has_suggestions(tiers):
        written = [tier for tier in written if not _may_be_recognised(tier)]
    if wanted:
        chosen = [tier for tier in written if any(is_named(tier.name, name) for name in wanted)]
        chosen = [tier for tier in chosen if not tier.is_ours] or chosen
    else:
        chosen = _spoken(written, tiers, heard)
    if written and not chosen:
        problem = "is among `tiers`" if wanted else "looks like a transcription"
        raise RecordError("missing_tier", f"none of its tiers {problem}: {_listed(written)}")
    return chosen


def candidates(tiers: list[Tier]) -> list[Tier]:
    """Those that could be a person's transcription, if their names mislead."""
    return [
        tier
        for tier in tiers
        if tier.intervals and not (tier.is_ours or is_suggestions(tier) or holds_codes(tier))
        if not (has_suggestions(tiers) and _may_be_recognised(tier))
        if not _holds_parts_of_words(tier)
    ]


def unconfirmed(chosen: list[Tier], tiers: list[Tier], heard: Fitting) -> Iterator[str]:
    """Those for which neither the audio nor the content speaks, though another tier casts doubt."""
    others, ranks = candidates(tiers), {name: rank for rank, name in enumerate(heard)}
    for tier in others:
        if tier not in chosen or _is_divided(tier, tiers):
            continue
        rivals = [one for one in others if one is not tier and coincide(one, tier)]
        if tier.name in heard:
            rivals = [one for one in rivals if ranks.get(one.name, inf) < ranks[tier.name]]
        fits_badly = not tier.participant and any(tier.name in worse for worse in heard.values())
        if (fits_badly and tier.name not in heard) or not all(spell_alike(o, tier) for o in rivals):
            yield tier.name


def _spoken(written: list[Tier], tiers: list[Tier], heard: Fitting) -> list[Tier]:
    """The audio decides first, then the content, and only then the names."""
    fitting = [tier for name in heard for tier in written if tier.name == name]
    left = [tier for tier in written if not any(_yields(tier, one, heard) for one in fitting)]
    chosen = _transcriptions(left, tiers) or _word_tiers(left)
    for tier in fitting:  # Whatever its name, it may have speech that no chosen tier has.
        if tier in left and tier not in chosen and not any(meets(tier, one) for one in chosen):
            chosen.append(tier)
    return chosen


def _holds_parts_of_words(tier: Tier) -> bool:
    if role_of(tier) == "other":
        return tier.is_timed and tier.has_single_words
    return role_of(tier) == "phones" or (role_of(tier) == "unknown" and holds_sounds(tier))


def _yields(tier: Tier, other: Tier, heard: Fitting) -> bool:
    """Whether the audio shows that the other has what is said in its intervals.

    A script that does not spell out its sounds fits badly even if it is right, so its name counts.
    """
    is_named_better = role_of(tier) == "speech" or role_of(other) == "other"
    is_worse = tier.name in heard[other.name] and (is_alphabetic(tier) or not is_named_better)
    return is_worse and coincide(tier, other) and not spell_alike(tier, other)


def _may_be_recognised(tier: Tier) -> bool:
    """Beside suggestions, only the `utterances` among our tiers are sure to be a person's."""
    if not (name := TierName.parse(tier.name)) or name.kind == "utterances":
        return False
    # Only an ELAN file says who made a tier.
    return tier.is_ours or is_suggestions(tier) or (not tier.type and tier.has_single_words)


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
