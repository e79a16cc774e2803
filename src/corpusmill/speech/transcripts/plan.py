"""Planning transcripts."""

from dataclasses import replace
from itertools import chain

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.records import Utterance
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

RESOLVE = Stage("resolve_transcripts", f"{__package__}.resolve:resolve_transcripts", 9, "features")


def add_jobs(planner: CorpusPlanner) -> None:
    normalizing = {corpus: _normalizing(planner, corpus) for corpus in planner.audio_shards}
    for shard in chain(*planner.audio_shards.values()):
        if not (edits := _edits(planner, shard)) and shard.corpus in planner.untranscribed:
            continue  # There, the job's only use is to drop recordings.
        arguments: dict[str, object] = {"utterances": planner.shard_records(shard, _given), **edits}
        arguments |= normalizing[shard.corpus]
        planner.add(RESOLVE, shard.wildcards, arguments, PER_LISTED_UTTERANCE * shard.size)


def _normalizing(planner: CorpusPlanner, corpus: str) -> dict[str, object]:
    speech = planner.config.speech
    if corpus in planner.untranscribed:
        return {}
    arguments: dict[str, object] = {}
    if speech.normalize.replace:
        arguments["replacements"] = speech.normalize.replace
    if speech.normalize.numbers == "spell":
        from corpusmill.speech.transcripts.numerals import rules_for  # Few plans need it.

        language = speech.corpora[corpus].language
        arguments |= {"spells_numbers": True, "language": language}
        if not language:
            planner.notes.append(
                f"Warning: corpus {corpus} has no `language`, so its numbers are spelled only "
                "where a recogniser tells one."
            )
        elif not rules_for(language):
            planner.notes.append(
                f"Warning: there are no rules to spell numbers in `{language}`, so corpus {corpus} "
                "keeps its digits. Spell them with speech.normalize.replace, or set "
                "speech.filter.drop_digits."
            )
    return arguments


def _edits(planner: CorpusPlanner, shard: SpeechShard) -> dict[str, Argument]:
    arguments, decided = {}, planner.decisions[shard.corpus].by_utterance
    if own := decided and {id: decided[id] for id in planner.fact(shard, _ids) if id in decided}:
        arguments["decisions"] = planner.records(own)
    if corrected := planner.corrected.by_shard.get((shard.corpus, shard.name)):
        recordings = [replace(one, utterances=_given(one.utterances)) for one in corrected]
        arguments["corrected"] = planner.records(recordings)
    return arguments


def _given(utterances: list[Utterance]) -> list[Utterance]:
    """Without what the job has no use for, such as their lines, which an added record moves."""
    return [
        replace(
            u,
            source="",
            token_alignment=None,
            split="train",
            is_shared=False,
            document=None,
            metadata={},
        )
        for u in utterances
    ]


def _ids(utterances: list[Utterance]) -> list[str]:
    return [utterance.id for utterance in utterances]
