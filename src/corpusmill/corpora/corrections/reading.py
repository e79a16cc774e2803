"""What a corrected file says, remembered for as long as it is unchanged."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from corpusmill.corpora.documents.reading import TIER_SUFFIXES, read_tiers
from corpusmill.corpora.documents.roles import role_of
from corpusmill.corpora.documents.timings import TierWord, timed_tiers, words_with_phones
from corpusmill.formats.annotations.baselines import Mark, mark_of
from corpusmill.formats.annotations.elan.media import Link, origin_of
from corpusmill.formats.annotations.suggestions import Retyped, retyped_in
from corpusmill.formats.annotations.tiers import Interval
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import digest, file_digest
from corpusmill.records import Document
from corpusmill.workflow.planning.cache import ScanCache


@dataclass(frozen=True)
class TimedTiers:
    digest: str
    words: dict[str, list[Any]]
    """By speaker, as plain lists, on the file's own clock."""
    stored_links: list[Any]
    other_tiers: dict[str, str]
    """The name and a digest of each that is no alignment's."""
    utterances: list[str]
    """The texts on an alignment's tiers of utterances."""
    stored_retyped: list[Any]

    @property
    def links(self) -> list[Link]:
        return [*map(Link._make, self.stored_links)]

    def in_audio(self, audio: str) -> dict[str, list[TierWord]]:
        origin_s = origin_of(audio, self.links)

        def moved(start_s: float, end_s: float, text: str) -> Interval:
            return Interval(round(start_s + origin_s, 9), round(end_s + origin_s, 9), text)

        return {
            speaker: [TierWord(moved(*word), [moved(*p) for p in phones]) for word, phones in words]
            for speaker, words in self.words.items()
        }

    def retyped(self, audio: str) -> list[Retyped]:
        """The suggestions that a person changed, on the audio's clock."""
        origin_s = origin_of(audio, self.links)
        return [Retyped(*one).moved(origin_s) for one in self.stored_retyped]

    def marks(self, audio: str) -> set[Mark]:
        """Of its words and phones."""
        said = (timed for words in self.in_audio(audio).values() for timed in words)
        return {mark_of(one) for word, phones in said for one in (word, *phones)}


def read_timings(
    paths: Iterable[str], cache: ScanCache, encoding: str = "utf-8"
) -> dict[str, TimedTiers | str]:
    """Each file's timings, or why it cannot be read."""
    facts = cache.facts(f"timed tiers {encoding}", paths, partial(_learn, encoding=encoding))
    return {
        path: TimedTiers(**one) if isinstance(one, dict) else getattr(one, "strerror", one)
        for path, one in facts.items()
    }


def timings_of(document: Document | None, cache: ScanCache) -> TimedTiers | None:
    if not document or document.suffix not in TIER_SUFFIXES:
        return None
    timings = read_timings([document.path], cache, document.encoding)[document.path]
    return None if isinstance(timings, str) else timings


def _learn(path: str, encoding: str) -> Any:
    try:
        tiers, links = read_tiers(path, encoding)
    except UnicodeError:
        return f"it is neither {encoding.upper()} nor UTF-16"
    except RecordError as error:
        return str(error)
    words = words_with_phones(tiers, timed_tiers(tiers, "words"))
    marks = {tier.name: [*map(mark_of, tier.intervals)] for tier in tiers if not tier.is_ours}
    others = {name: digest(repr(intervals).encode()) for name, intervals in marks.items()}
    ours = (tier for tier in tiers if tier.is_ours and role_of(tier) == "speech")
    utterances = [one.text for tier in ours for one in tier.intervals]
    return vars(TimedTiers(file_digest(path), words, links, others, utterances, retyped_in(tiers)))
