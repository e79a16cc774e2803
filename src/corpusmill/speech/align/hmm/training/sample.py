"""Choosing the utterances to train on, so that training costs no more as the corpus grows."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop

from corpusmill.hashing import stable_int
from corpusmill.records import Transcript, Utterance

SAMPLE_S = 1800.0
MAX_RECORDING_S = 900.0
"""Training learns from this much of a long recording: the first stretches that it finds."""


@dataclass(frozen=True)
class ShardSample:
    transcripts: list[Transcript]
    """Every utterance of the chosen ones' speakers, over which features are normalised."""
    chosen: list[str]


def choose_sample(
    shards: Sequence[tuple[str, Sequence[Utterance]]], seed: int
) -> list[ShardSample]:
    """For each shard, named by its corpus, its part of the first half hour in hash order.

    Utterances that a person has corrected come before all others.
    """
    ranked = [
        (not u.corrections, stable_int(seed, corpus, u.id), number, u.id, u.clip.expected_s)
        for number, (corpus, utterances) in enumerate(shards)
        for u in utterances
    ]
    heapify(ranked)
    chosen: list[set[str]] = [set() for _ in shards]
    total_s = 0.0
    while ranked and total_s < SAMPLE_S:
        _, _, number, utterance_id, duration_s = heappop(ranked)
        chosen[number].add(utterance_id)
        total_s += min(duration_s, MAX_RECORDING_S)
    samples = []
    for (_, utterances), ids in zip(shards, chosen, strict=True):
        speakers = {utterance.speaker for utterance in utterances if utterance.id in ids}
        transcripts = [u.transcript for u in utterances if u.speaker in speakers]
        samples.append(ShardSample(transcripts, sorted(ids)))
    return samples
