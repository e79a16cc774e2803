"""Planning word timings and aligned cuts."""

import os
from pathlib import Path

from corpusmill.corpora.planner import CorpusPlanner, clips_of
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.records import Utterance
from corpusmill.speech.features.plan import listing_cost, origins_of
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, without_path

CUT = Stage("cut_pieces", "corpusmill.speech.segments.cut:cut_pieces", 7, "words")
WORDS = Stage("export_words", f"{__package__}.timings:export_words", 4, "words")
CTM = Stage("export_ctm", f"{__package__}.timings:export_ctm", 2, "words")
LHOTSE = Stage("export_lhotse", f"{__package__}.cuts:export_lhotse", 3, "words", holds_paths=True)
KALDI = Stage(
    "export_kaldi", f"{__package__}.kaldi_data:export_kaldi", 2, "words", holds_paths=True
)
NEMO = Stage("export_nemo", f"{__package__}.nemo:export_nemo", 2, "words")
LIST = Stage("list_rejections", "corpusmill.speech.accounts:list_rejections", 1, "words")
CHECK = Stage("check_rejections", "corpusmill.speech.accounts:check_rejections", 2, "words")

_PIECES_PER_HOUR = Cost(seconds=1, disk_mb=3)
_EXPORT_PER_HOUR = Cost(seconds=1, disk_mb=1)


def add_jobs(planner: CorpusPlanner) -> None:
    for corpus, shards in planner.shards.items():
        root = audio_root(planner, corpus)
        for shard in shards:
            _add_pieces(planner, shard, root)
        _add_exports(planner, corpus, root)
        cost = listing_cost(planner, corpus)
        planner.add(LIST, {"corpus": corpus}, origins_of(planner, corpus), cost)
        limit = {"corpus": corpus, "max_share": planner.config.max_rejected_share}
        if decided := planner.decisions[corpus].others:
            limit["unpaired"] = planner.records(decided)
        planner.add(CHECK, {"corpus": corpus}, limit, cost)


def audio_root(planner: CorpusPlanner, corpus: str) -> Path:
    """The corpus's folder if all its audio lies there, or else the nearest folder that has it all.

    Pieces name their audio from there, so that they outlast a move.
    """
    path = planner.config.speech.corpora[corpus].path
    folders = {one for shard in planner.shards[corpus] for one in planner.fact(shard, _folder)}
    common = Path(os.path.commonpath(folders or [path]))
    return path if common.is_relative_to(path) else common


def export_cost(planner: CorpusPlanner, corpus: str) -> Cost:
    return listing_cost(planner, corpus) + _EXPORT_PER_HOUR * planner.hours(corpus)


def _folder(utterances: list[Utterance]) -> list[str]:
    """The one that holds all their audio files, if they have any."""
    folders = {u.clip.path.rpartition("/")[0] or "/" for u in utterances if not u.clip.is_command}
    return [os.path.commonpath(folders)] if folders else []


def _movable_clips(utterances: list[Utterance], root: Path) -> object:
    """A piece whose audio is a command holds absolute paths, which a move makes wrong."""
    clips = clips_of(utterances)
    has_commands = any(clip.is_command or clip.speed != 1 or clip.cell for clip in clips)
    return clips if has_commands else without_path(clips, root)


def _source_ids(utterances: list[Utterance]) -> list[str]:
    return [utterance.source_id for utterance in utterances]


def _add_pieces(planner: CorpusPlanner, shard: SpeechShard, root: Path) -> None:
    identity = planner.shard_records(shard, _movable_clips, root).value
    arguments = {
        "clips": Argument(planner.audio(shard).value, identity),
        "source_ids": planner.shard_records(shard, _source_ids),
        "audio_root": Argument(root),
        "segments": planner.config.speech.segments,
    }
    planner.add(CUT, shard.wildcards, arguments, _PIECES_PER_HOUR * shard.hours)


def _add_exports(planner: CorpusPlanner, corpus: str, root: Path) -> None:
    speech = planner.config.speech
    for_training = {"audio_root": root, "drop_suspect": speech.align.drop_suspect}
    held_out = {"held_out": planner.held_out(corpus)}
    cleaned = for_training | {
        "cleaning": speech.normalize if speech.normalize.changes_text else None
    }
    exports: dict[Stage, dict[str, object]] = {
        WORDS: {"audio_root": root, **held_out},
        CTM: {"audio_root": Argument(root)},
        LHOTSE: {**for_training, **held_out, "settings": speech.features},
        KALDI: {**cleaned, **held_out, "sample_rate": speech.features.sample_rate},
        NEMO: cleaned | held_out,
    }
    cost = export_cost(planner, corpus)
    for stage, arguments in exports.items():
        planner.add(stage, {"corpus": corpus}, arguments, cost)
