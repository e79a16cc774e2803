"""Cutting a speech corpus into shards that stay put when it changes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from inspect import isfunction
from operator import attrgetter
from typing import Any

from pydantic_core import to_jsonable_python

from corpusmill.corpora.speech.parts import Listed
from corpusmill.hashing import digest, stable_int
from corpusmill.records import Clip, Split, Utterance
from corpusmill.workflow.planning.cache import ScanCache, key_of

FIRST_SHARD, _FIRST_RECOGNISED_SHARD = "0" * 16, "f" * 16
_ORDINARY_UTTERANCE_S = 30.0


@dataclass(frozen=True)
class SpeechShard:
    corpus: str
    name: str
    digest: str
    """Of all that its utterances hold."""
    size: int
    seconds: dict[Split, float]
    """Of each split that it has."""
    longest_s: float
    load: Callable[[], list[Utterance]] = field(compare=False, repr=False)
    """Slow for a whole corpus, so planners go through `CorpusPlanner.fact` and `shard_records`."""

    @property
    def wildcards(self) -> dict[str, str]:
        return {"corpus": self.corpus, "shard": self.name}

    @property
    def hours(self) -> float:
        return sum(self.seconds.values()) / 3600

    @property
    def longest_hours(self) -> float:
        return self.longest_s / 3600

    def fact(self, cache: ScanCache, function: Callable[..., Any], *arguments: object) -> Any:
        """`function(utterances, *arguments)` as plain JSON, remembered while the shard stays."""
        named = (
            f"{a.__module__}.{a.__name__}" if isfunction(a) else a for a in (function, *arguments)
        )
        key = key_of(self.digest, *named)
        return cache.remember(key, lambda: to_jsonable_python(function(self.load(), *arguments)))

    def with_clips(self, clips: dict[str, Clip]) -> "SpeechShard":
        """With these, by id, in place of its own."""

        def load() -> list[Utterance]:
            return [replace(u, clip=clips.get(u.id, u.clip)) for u in self.load()]

        return replace(self, digest=key_of(self.digest, clips), load=load) if clips else self


def cut_shards(
    utterances: list[Listed], size: int, recognised_apart: bool = False
) -> dict[str, list[Listed]]:
    """Sort by speaker and id, and open a shard at each utterance whose hash says so.

    Whether an utterance opens a shard depends on it alone, so adding or removing one touches
    two shards at most. Speakers stay together because alignment normalises within a shard.
    A build's own recogniser learns from some shards before it transcribes the others.
    """
    shards: dict[str, list[Listed]] = {FIRST_SHARD: [], _FIRST_RECOGNISED_SHARD: []}
    filling = [*shards.values()]
    for one in sorted(sorted(utterances, key=attrgetter("id")), key=attrgetter("speaker")):
        kind = recognised_apart and one.is_recognised
        if one.draw < 1 / size or one.draw < one.seconds / _ORDINARY_UTTERANCE_S / size:
            filling[kind] = shards[f"{stable_int('shard', one.id):016x}"] = []
        filling[kind].append(one)
    return {name: members for name, members in shards.items() if members}


def summarise_shard(members: list[Listed]) -> dict[str, Any]:
    """The fields of its `SpeechShard` that come from its utterances."""
    seconds: dict[Split, float] = {}
    for one in members:
        seconds[one.split] = seconds.get(one.split, 0) + one.seconds
    content = "".join([f"{u.digest}{u.id} {u.split}{u.is_shared}" for u in members])
    return {
        "digest": digest(content.encode()),
        "size": len(members),
        "seconds": seconds,
        "longest_s": max(map(attrgetter("seconds"), members)),
    }
