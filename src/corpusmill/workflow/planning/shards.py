"""Cutting a speech corpus into shards that stay put when it changes."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from pydantic import TypeAdapter

from corpusmill.hashing import stable_fraction, stable_int
from corpusmill.records import Clip, Transcript, Utterance

FIRST_SHARD = "0" * 16
_ORDINARY_UTTERANCE_S = 30.0
_CLIPS = TypeAdapter(list[Clip])
_TRANSCRIPTS = TypeAdapter(list[Transcript])


@dataclass(frozen=True)
class SpeechShard:
    corpus: str
    name: str
    utterances: list[Utterance]

    @property
    def wildcards(self) -> dict[str, str]:
        return {"corpus": self.corpus, "shard": self.name}

    @cached_property
    def clips_json(self) -> bytes:
        return _CLIPS.dump_json([u.clip for u in self.utterances])

    @cached_property
    def audio_identity(self) -> list[dict[str, str]]:
        """What each clip's samples depend on."""
        clips = (utterance.clip for utterance in self.utterances)
        return [
            {"id": c.id, "audio": f"{c.digest} {c.offset_s} {c.duration_s} {c.channel} {c.speed}"}
            for c in clips
        ]

    @cached_property
    def transcripts_json(self) -> bytes:
        return _TRANSCRIPTS.dump_json([u.transcript for u in self.utterances])

    @cached_property
    def hours(self) -> float:
        return sum(u.clip.expected_s for u in self.utterances) / 3600

    @cached_property
    def longest_hours(self) -> float:
        return max(u.clip.expected_s for u in self.utterances) / 3600


def cut_shards(corpus: str, utterances: list[Utterance], size: int) -> list[SpeechShard]:
    """Sort by speaker and id, and open a shard at each utterance whose hash says so.

    Whether an utterance opens a shard depends on it alone, so adding or removing one touches
    two shards at most. Speakers stay together because alignment normalises within a shard.
    """
    shards: dict[str, list[Utterance]] = {}
    name = FIRST_SHARD
    for utterance in sorted(utterances, key=attrgetter("speaker", "id")):
        weight = max(1.0, utterance.clip.expected_s / _ORDINARY_UTTERANCE_S)
        if stable_fraction("cut", utterance.id) < weight / size:
            name = f"{stable_int('shard', utterance.id):016x}"
        shards.setdefault(name, []).append(utterance)
    return [SpeechShard(corpus, name, members) for name, members in shards.items()]
