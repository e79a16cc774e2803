"""Keeping what is held out or dropped from the lists and frozen models of earlier builds."""

from collections import defaultdict
from itertools import chain

from corpusmill.corpora.planner import CorpusPlanner, held_out_of
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.formats.decisions import audio_mark
from corpusmill.hashing import digest
from corpusmill.records import Utterance
from corpusmill.speech.selection.held_out import held_out_spans
from corpusmill.stages import TARGETS
from corpusmill.wording import count, first_few
from corpusmill.workflow.planning.frozen import TRAINED_ON
from corpusmill.workflow.planning.planner import as_json

_NO_LISTS = ("check_rejections", "gather_transcripts")


def add_jobs(planner: CorpusPlanner) -> None:
    """It adds none, but marks those that list what to train on."""
    shards = [*chain(*planner.audio_shards.values())]
    held = [shard for shard in shards if shard.seconds.keys() - {"train"}]
    _refuse_what_is_frozen(planner, held)
    _refuse_unknown_fields(planner)
    withheld = _withheld(planner, held)
    for job in planner.plan.jobs:
        selects = "selection" in job.arguments and job.stage.rule not in _NO_LISTS
        if selects or TARGETS[job.stage.target].is_one_set:
            own = "/".join(job.wildcards[k] for k in ("corpus", "shard") if k in job.wildcards)
            found = withheld.get(own, []) if own else sorted(withheld.items())
            job.withheld = digest(as_json([planner.config.speech.selection, found]))


def _withheld(planner: CorpusPlanner, held: list[SpeechShard]) -> dict[str, list[object]]:
    """By `CORPUS` and by `CORPUS/SHARD`: what is held out there, and the decisions."""
    causes = [
        *((f"{s.corpus}/{s.name}", planner.shard_records(s, held_out_of).value) for s in held),
        *held_out_spans(planner).items(),
        *(
            (job.name.partition("/")[2], job.identity["decisions"])
            for job in planner.jobs_of("resolve_transcripts")
            if "decisions" in job.identity
        ),
    ]
    found: dict[str, list[object]] = {}
    for shard, cause in causes:
        for key in (shard, shard.partition("/")[0]):
            found.setdefault(key, []).append(cause)
    return found


def _refuse_what_is_frozen(planner: CorpusPlanner, held: list[SpeechShard]) -> None:
    if not (learned := held and planner.frozen.trained_on()):
        return
    if planner.config.speech.align.saved_aligner:
        learned.pop("aligner", None)
    ids = dict(pair for shard in held for pair in planner.fact(shard, _held_out_audio))
    if parts := [part for part, marks in learned.items() if not marks.isdisjoint(ids)]:
        seen = [id for mark, id in ids.items() if any(mark in learned[part] for part in parts)]
        raise UserError(
            f"The frozen {', '.join(parts)} learned from a `train` that had "
            f"{count(len(seen), 'utterance')} now held out: {first_few(seen)}. Delete those parts "
            f"of {planner.frozen.folder} to learn them anew, or put the audio back in `train`. "
            f"To keep the models as they are, delete {TRAINED_ON} there."
        )


def metadata_fields(planner: CorpusPlanner) -> dict[str, str]:
    """Those of all the corpora, each with the name of a type that holds all its values."""
    types: dict[str, set[str]] = defaultdict(set)
    for shard in planner.all_shards:
        for field, kind in planner.fact(shard, _typed_fields):
            types[field].add(kind)
    return {
        field: "float" if kinds == {"int", "float"} else "str" if len(kinds) > 1 else min(kinds)
        for field, kinds in sorted(types.items())
    }


def _typed_fields(utterances: list[Utterance]) -> list[tuple[str, str]]:
    return sorted({(k, type(v).__name__) for u in utterances for k, v in u.metadata.items()})


def _refuse_unknown_fields(planner: CorpusPlanner) -> None:
    wanted = planner.config.speech.filter.metadata
    fields = metadata_fields(planner) if wanted else {}
    if unknown := [field for field in wanted if field not in fields]:
        known = f"The fields are: {', '.join(fields)}" if fields else "They have no further columns"
        raise UserError(
            f"speech.filter.metadata: no record of the corpora has a value for {unknown[0]!r}. "
            f"{known}."
        )


def _held_out_audio(utterances: list[Utterance]) -> list[tuple[str, str]]:
    return [(audio_mark(u.clip), u.id) for u in utterances if u.split != "train"]
