"""Dividing all the speech corpora into splits and shards, which is done again only on a change."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from pydantic_core import to_json

from corpusmill.config.root import Config
from corpusmill.corpora.speech.parts import Listed
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.corpora.speech.shards import SpeechShard, cut_shards, summarise_shard
from corpusmill.corpora.speech.splits import Partition, assign_splits, kept_partition
from corpusmill.records import Rejection, Utterance
from corpusmill.workflow.planning.cache import ScanCache, key_of

_SHARDS_IN_MEMORY = 128


@dataclass(frozen=True)
class ShardedCorpus:
    shards: list[SpeechShard]
    speakers: int
    gaps: int
    """Between annotations. They lie in its shards, and are no records of the user's."""
    rejections: list[Rejection]
    notes: list[str]
    decided: list[Utterance]
    """Those that go by an id, or lie in a recording, which a decision names."""

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards) - self.gaps

    @property
    def hours(self) -> float:
        return sum(shard.hours for shard in self.shards)


class Division:
    def __init__(
        self,
        config: Config,
        cache: ScanCache,
        decided: Mapping[str, Set[str]],
        hash_audio: bool = True,
    ) -> None:
        """`decided` has each corpus's ids that decisions name. Those need the audio's digest."""
        self._config, self._decided = config, decided
        self._scans = {
            name: scan_speech(
                corpus,
                cache,
                config.output_dir,
                hash_audio=hash_audio or bool(decided[name]),
                decided=decided[name],
                recognises=bool(config.speech.transcribe.model),
            )
            for name, corpus in config.speech.corpora.items()
        }
        self._kept = kept_partition(config.output_dir)
        self._load = lru_cache(_SHARDS_IN_MEMORY)(self._utterances)
        speech = config.speech
        scanned = [(name, scan.digest, sorted(decided[name])) for name, scan in self._scans.items()]
        settings = speech.corpora, speech.shard_size, speech.split, config.seed, self._kept
        found = cache.remember(key_of(scanned, settings, speech.transcribe.is_own), self._summarise)
        self.notes: list[str] = found["notes"]
        self.partition: str | None = found["partition"]
        """The `Partition` as JSON, if splits were carved."""
        self.corpora = {name: self._corpus(name, **one) for name, one in found["corpora"].items()}

    @cached_property
    def _splits(self) -> tuple[Partition | None, list[str]]:
        corpora = self._config.speech.corpora
        spoken = {
            name: scan.listed for name, scan in self._scans.items() if corpora[name].has_transcripts
        }
        if not all(spoken.values()):
            return None, []  # The account of its rejections is about to stop the build.
        return assign_splits(self._config, spoken, *self._kept)

    @cached_property
    def _members(self) -> dict[str, dict[str, list[Listed]]]:
        _ = self._splits
        listed = {name: scan.listed for name, scan in self._scans.items()}
        if len(listed) > 1:  # In lower case, since ids name files.
            uses = Counter(one.id.lower() for own in listed.values() for one in own)
            for one in (one for own in listed.values() for one in own):
                one.is_shared = uses[one.id.lower()] > 1
        cut = self._config.speech.shard_size, self._config.speech.transcribe.is_own
        return {name: cut_shards(own, *cut) for name, own in listed.items()}

    def _summarise(self) -> dict[str, Any]:
        corpora = {
            name: {
                "shards": {key: summarise_shard(own) for key, own in self._members[name].items()},
                "speakers": len({one.speaker for one in scan.listed if not one.is_gap}),
                "gaps": sum(one.is_gap for one in scan.listed),
                "rejections": [*map(astuple, scan.rejections)],
                "decided": [*map(astuple, scan.named(self._decided[name]))],
            }
            for name, scan in self._scans.items()
        }
        partition, notes = self._splits
        stored = to_json(partition, indent=1).decode() if partition else None
        return {"corpora": corpora, "partition": stored, "notes": notes}

    def _corpus(
        self,
        name: str,
        shards: dict[str, Any],
        speakers: int,
        gaps: int,
        rejections: Any,
        decided: Any,
    ) -> ShardedCorpus:
        scan = self._scans[name]
        return ShardedCorpus(
            [
                SpeechShard(name, key, **summary, load=partial(self._load, name, key))
                for key, summary in shards.items()
            ],
            speakers,
            gaps,
            [Rejection(*row) for row in rejections],
            scan.notes,
            [scan.load(Listed(*row)) for row in decided],
        )

    def _utterances(self, corpus: str, shard: str) -> list[Utterance]:
        return [*map(self._scans[corpus].load, self._members[corpus][shard])]
