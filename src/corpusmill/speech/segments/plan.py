"""Planning each shard's pieces: cut by the aligner's words, or listed without it."""

import os
from pathlib import Path

from corpusmill.config.measures import MEASURES
from corpusmill.corpora.planner import CorpusPlanner, clips_of
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.records import Metadata, Utterance
from corpusmill.speech.segments.pieces import JOINER
from corpusmill.speech.selection.held_out import held_out_spans
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, without_path

CUT = Stage("cut_pieces", f"{__package__}.cut:cut_pieces", 16, "words")
LIST = Stage("list_pieces", f"{__package__}.wholes:list_pieces", 3, "features")

_PER_HOUR = Cost(seconds=5, disk_mb=3)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=1000, seconds=20)  # To copy audio that is not plain.


def add_jobs(planner: CorpusPlanner) -> None:
    speech = planner.config.speech
    held_out = held_out_spans(planner)
    for corpus, shards in planner.audio_shards.items():
        stages: dict[Stage, dict[str, object]] = {}
        if corpus in planner.shards:
            stages[CUT] = {"segments": speech.segments}
            if not (why := _why_aligned(planner, corpus)):
                stages[LIST] = {}
            elif speech.export.formats:
                planner.notes.append(f"`datasets` aligns corpus {corpus}, for {why}")
        else:
            stages[LIST] = {"window_s": speech.corpora[corpus].window_s or speech.segments.max_s}
        root = audio_root(planner, corpus)
        for shard in shards:
            planned = _planned(planner, shard, root)
            if spans := held_out.get(f"{corpus}/{shard.name}"):
                planned["held_out"] = planner.records(spans)
            cost = _PER_HOUR * shard.hours + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours
            for stage, arguments in stages.items():
                planner.add(stage, shard.wildcards, planned | arguments, cost)


def audio_root(planner: CorpusPlanner, corpus: str) -> Path:
    """The corpus's folder if all its audio lies there, or else the nearest folder that has it all.

    Pieces name their audio from there, so that they outlast a move.
    """
    path, shards = planner.config.speech.corpora[corpus].path, planner.audio_shards[corpus]
    folders = {one for shard in shards for one in planner.fact(shard, _folder)}
    common = Path(os.path.commonpath(folders or [path]))
    return path if common.is_relative_to(path) else common


def _planned(planner: CorpusPlanner, shard: SpeechShard, root: Path) -> dict[str, object]:
    identity = planner.shard_records(shard, _movable_clips, root).value
    return {
        "clips": Argument(planner.audio(shard).value, identity),
        "listed": planner.shard_records(shard, _listed, shard.corpus),
        "metadata": planner.shard_records(shard, _metadata),
        "language": planner.config.speech.corpora[shard.corpus].language,
        "sample_rate": planner.config.speech.features.sample_rate,
        "audio_root": Argument(root),
        "measures": {name: measure.function for name, measure in MEASURES.items()},
    }


def _why_aligned(planner: CorpusPlanner, corpus: str) -> str | None:
    """The first thing that is asked of a corpus's training sets and needs the aligner."""
    config, speech, shards = planner.config, planner.config.speech, planner.shards[corpus]
    by_default = "huggingface" in speech.export.formats or "words" in (config.targets or ())
    decisions = (d for own in planner.decisions[corpus].by_utterance.values() for d in own)
    can_align = planner.fixed_aligner or any("train" in s.seconds for s in planner.all_shards)
    needs = {
        "word times": by_default if speech.export.word_times is None else speech.export.word_times,
        **{
            f"speech.filter.{side}_{name}": bound not in (None, extreme)
            for name, measure in MEASURES.items()
            if measure.needs_words or (measure.judges_transcript and measure.default_min is None)
            for side, bound, extreme in zip(
                ("min", "max"), speech.filter.bounds(name), measure.extent, strict=True
            )
        },
        "speech.normalize.numbers": speech.normalize.numbers == "spell" and can_align,
        "speech.align.drop_suspect": speech.align.drop_suspect and can_align,
        "recordings longer than speech.segments.max_s": (
            max(shard.longest_s for shard in shards) > speech.segments.max_s
        ),
        "recordings with no transcript": any(planner.fact(s, _lacks_text) for s in shards),
        "subtitles of several speakers": any(planner.fact(s, _has_voices) for s in shards),
        "segments dropped in review": any(d.place and d.decision == "drop" for d in decisions),
    }
    return next((need for need, is_asked in needs.items() if is_asked), None)


def _folder(utterances: list[Utterance]) -> list[str]:
    """The one that holds all their audio files, if they have any."""
    folders = {u.clip.path.rpartition("/")[0] or "/" for u in utterances if not u.clip.is_command}
    return [os.path.commonpath(folders)] if folders else []


def _movable_clips(utterances: list[Utterance], root: Path) -> object:
    """A piece whose audio is a command holds absolute paths, which a move makes wrong."""
    clips = clips_of(utterances)
    has_commands = any(clip.is_command or clip.speed != 1 or clip.cell for clip in clips)
    return clips if has_commands else without_path(clips, root)


def _listed(utterances: list[Utterance], corpus: str) -> list[tuple[str, ...]]:
    prefix = f"{safe_id(corpus)}{JOINER}"
    return [(u.source_id, u.speaker, u.split, prefix * u.is_shared) for u in utterances]


def _metadata(utterances: list[Utterance]) -> dict[str, Metadata]:
    return {u.id: u.metadata for u in utterances if u.metadata}


def _lacks_text(utterances: list[Utterance]) -> bool:
    return any(utterance.lacks_text for utterance in utterances)


def _has_voices(utterances: list[Utterance]) -> bool:
    return any(utterance.voices for utterance in utterances)
