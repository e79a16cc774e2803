"""Planning transcripts."""

from dataclasses import replace

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.formats.decisions import audio_mark
from corpusmill.records import Utterance
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

RESOLVE = Stage("resolve_transcripts", f"{__package__}.resolve:resolve_transcripts", 1, "features")


def add_jobs(planner: CorpusPlanner) -> None:
    for shard in planner.all_shards:
        value, identity = (planner.shard_records(shard, one).value for one in (_given, _identity))
        arguments = {"utterances": Argument(value, identity), **_by_people(planner, shard)}
        planner.add(RESOLVE, shard.wildcards, arguments, PER_LISTED_UTTERANCE * shard.size)


def _by_people(planner: CorpusPlanner, shard: SpeechShard) -> dict[str, Argument]:
    arguments, decided = {}, planner.decisions[shard.corpus].by_utterance
    if own := decided and {id: decided[id] for id in planner.fact(shard, _ids) if id in decided}:
        arguments["decisions"] = planner.records(own)
    if corrected := planner.corrected.by_shard.get((shard.corpus, shard.name)):
        identity = [
            {
                "id": one.utterances[0].id,
                "files": [(f.name, f.document[1:], f.baseline) for f in one.files],
                "others": [[*u.values()] for u in _identity(one.utterances)],
                "decisions": [[replace(d, time="") for d in own] for own in one.decisions.values()],
            }
            for one in corrected
        ]
        arguments["corrected"] = planner.records(corrected, identity)
    return arguments


def _given(utterances: list[Utterance]) -> list[Utterance]:
    """Without their lines in the manifest, which any added record would move."""
    return [replace(utterance, source="") for utterance in utterances]


def _identity(utterances: list[Utterance]) -> list[dict[str, object]]:
    return [
        {"id": u.id, "audio": [audio_mark(u.clip), u.clip.offset_s, u.clip.duration_s]}
        | {"speaker": u.speaker, "text": u.text, "voices": u.voices, "fault": u.fault}
        for u in utterances
    ]


def _ids(utterances: list[Utterance]) -> list[str]:
    return [utterance.id for utterance in utterances]
