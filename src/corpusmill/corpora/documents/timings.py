"""The word and phone times that an ELAN file or a TextGrid already has."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from typing import Literal, NamedTuple

from corpusmill.corpora.documents.roles import role_of, speaker_of
from corpusmill.formats.annotations.tiers import Interval, Tier, TierName


class TierWord(NamedTuple):
    word: Interval
    phones: list[Interval]


def timed_tiers(tiers: list[Tier], role: Literal["words", "phones"]) -> list[Tier]:
    """Those that time each word, or each phone: the latest alignment's, if there is one."""
    fitting = [tier for tier in tiers if tier.is_timed and role_of(tier) == role]
    ours = [tier for tier in fitting if tier.is_ours]
    latest = max((_name(tier).marks for tier in ours), default=0)
    return [tier for tier in ours if _name(tier).marks == latest] or fitting


def words_with_phones(tiers: list[Tier], word_tiers: list[Tier]) -> dict[str, list[TierWord]]:
    """By speaker, lane after lane. A phone belongs to the word that it overlaps most."""
    phone_tiers = timed_tiers(tiers, "phones")
    phones = {(speaker_of(tier, tiers), _name(tier).lane): tier.intervals for tier in phone_tiers}
    found: dict[str, list[TierWord]] = defaultdict(list)
    for tier in word_tiers:
        speaker = speaker_of(tier, tiers)
        is_only_pair = len(word_tiers) == len(phone_tiers) == 1
        own = phone_tiers[0].intervals if is_only_pair else phones.get((speaker, _name(tier).lane))
        found[speaker] += _grouped(tier.intervals, own or [])
    return found


def _grouped(words: list[Interval], phones: list[Interval]) -> list[TierWord]:
    grouped = [TierWord(word, []) for word in words]
    starts, ends = [w.start_s for w in words], list(accumulate((w.end_s for w in words), max))
    for phone in phones:
        near = grouped[bisect_right(ends, phone.start_s) : bisect_left(starts, phone.end_s)]
        overlaps = [min(w.end_s, phone.end_s) - max(w.start_s, phone.start_s) for w, _ in near]
        if near:
            near[overlaps.index(max(overlaps))].phones.append(phone)
    return grouped


def _name(tier: Tier) -> TierName:
    return TierName.parse(tier.name) or TierName(tier.name)
