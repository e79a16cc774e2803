"""Planning word timings and aligned cuts."""

import os
from pathlib import Path

from corpusmill.speech.features.plan import listing_cost, origins_of
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, Planner, without_path
from corpusmill.workflow.planning.shards import SpeechShard

CUT = Stage("cut_pieces", "corpusmill.speech.segments.cut:cut_pieces", 6, "words")
WORDS = Stage("export_words", f"{__package__}.timings:export_words", 3, "words")
CTM = Stage("export_ctm", f"{__package__}.timings:export_ctm", 1, "words")
LHOTSE = Stage("export_lhotse", f"{__package__}.cuts:export_lhotse", 3, "words", holds_paths=True)
KALDI = Stage(
    "export_kaldi", f"{__package__}.kaldi_data:export_kaldi", 2, "words", holds_paths=True
)
NEMO = Stage("export_nemo", f"{__package__}.nemo:export_nemo", 2, "words")
LIST = Stage("list_rejections", "corpusmill.speech.accounts:list_rejections", 1, "words")
CHECK = Stage("check_rejections", "corpusmill.speech.accounts:check_rejections", 2, "words")

_PIECES_PER_HOUR = Cost(seconds=1, disk_mb=3)
_EXPORT_PER_HOUR = Cost(seconds=1, disk_mb=1)


def add_jobs(planner: Planner) -> None:
    for corpus, shards in planner.shards.items():
        root = audio_root(planner, corpus)
        for shard in shards:
            _add_pieces(planner, shard, root)
        _add_exports(planner, corpus, root)
        cost = listing_cost(planner, corpus)
        planner.add(LIST, {"corpus": corpus}, origins_of(planner, corpus), cost)
        limit = {"corpus": corpus, "max_share": planner.config.max_rejected_share}
        if decided := planner.scans[corpus].decided:
            limit["decided"] = planner.records(decided)
        planner.add(CHECK, {"corpus": corpus}, limit, cost)


def audio_root(planner: Planner, corpus: str) -> Path:
    """The corpus's folder if all its audio lies there, or else the nearest folder that has it all.

    Pieces name their audio from there, so that they outlast a move.
    """
    path = planner.config.speech.corpora[corpus].path
    clips = (utterance.clip for utterance in planner.scans[corpus].utterances)
    folders = {clip.path.rpartition("/")[0] or "/" for clip in clips if not clip.is_command}
    common = Path(os.path.commonpath(folders or [path]))
    return path if common.is_relative_to(path) else common


def export_cost(planner: Planner, corpus: str) -> Cost:
    return listing_cost(planner, corpus) + _EXPORT_PER_HOUR * planner.hours(corpus)


def _add_pieces(planner: Planner, shard: SpeechShard, root: Path) -> None:
    # A piece whose audio is a command holds absolute paths, which a move makes wrong.
    has_commands = any(
        u.clip.is_command or u.clip.speed != 1 or u.clip.cell for u in shard.utterances
    )
    identity = None if has_commands else without_path(shard.clips_json, root)
    # Not whole utterances: their `source` has a line number, which any added record would move.
    arguments = {
        "clips": planner.records(shard.clips_json, identity),
        "transcripts": planner.records(shard.transcripts_json),
        "source_ids": planner.records([u.source_id for u in shard.utterances]),
        "audio_root": Argument(root),
        "segments": planner.config.speech.segments,
    }
    decided = planner.scans[shard.corpus].verdicts
    if verdicts := decided and {u.id: decided[u.id] for u in shard.utterances if u.id in decided}:
        arguments["verdicts"] = planner.records(verdicts)
    planner.add(CUT, shard.wildcards, arguments, _PIECES_PER_HOUR * shard.hours)


def _add_exports(planner: Planner, corpus: str, root: Path) -> None:
    speech = planner.config.speech
    for_training = {"audio_root": root, "drop_suspect": speech.align.drop_suspect}
    held_out = {"held_out": planner.records(planner.held_out[corpus])}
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
