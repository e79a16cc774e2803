"""Finding the audio that is both trained on and held out, in one corpus or across several."""

import math
from collections import defaultdict

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.records import Utterance
from corpusmill.speech.segments.pieces import Spans
from corpusmill.workflow.planning.cache import key_of

_Audio = tuple[str, bool, str, int | None, float, float | None, float]
"""An id, whether it is held out, and its digest, channel, start, end and speed."""


def held_out_spans(planner: CorpusPlanner) -> dict[str, dict[str, Spans]]:
    """By `CORPUS/SHARD` and utterance. It is found again only when audio or a split changes."""
    shards = [shard for own in planner.audio_shards.values() for shard in own]
    if not (held := [shard for shard in shards if shard.seconds.keys() - {"train"}]):
        return {}

    def find() -> dict[str, dict[str, Spans]]:
        by_digest = defaultdict(list)
        for one in (one for shard in held for one in planner.fact(shard, _audio) if one[1]):
            by_digest[one[2]].append(one)
        found: dict[str, dict[str, Spans]] = defaultdict(dict)
        for shard in shards:
            for one in planner.fact(shard, _audio):
                if not one[1] and (spans := _shared(one, by_digest.get(one[2], []))):
                    found[f"{shard.corpus}/{shard.name}"][one[0]] = spans
        return found

    audio = [
        (shard.corpus, shard.name, planner.shard_records(shard, _audio).value) for shard in shards
    ]
    spans: dict[str, dict[str, Spans]] = planner.cache.remember(key_of(__name__, audio), find)
    return spans


def _audio(utterances: list[Utterance]) -> list[_Audio]:
    """With the times of the file at its own speed."""
    return [
        (u.id, u.split != "train", c.digest, c.channel, c.offset_s * c.speed, end_s, c.speed)
        for u in utterances
        for c in [u.clip]
        for end_s in [c.duration_s and (c.offset_s + c.duration_s) * c.speed]
    ]


def _shared(own: _Audio, held_out: list[_Audio]) -> Spans:
    """A mix holds every channel. Neighbours may overlap by the rounding of their times."""
    *_, channel, start_s, end_s, speed = own
    return [
        (first_s / speed, last_s and last_s / speed)
        for *_, other, first_s, last_s, _ in held_out
        if (channel == other or None in (channel, other))
        and min(end_s or math.inf, last_s or math.inf) - max(start_s, first_s) > FRAME_SHIFT_S
    ]
