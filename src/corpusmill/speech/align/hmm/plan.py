"""Planning the HMM's training and first alignment."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.header import check_features
from corpusmill.speech.align.hmm.training.sample import SAMPLE_S, choose_sample
from corpusmill.speech.features.plan import aligner_features
from corpusmill.workflow.planning.costs import NUMBA, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, Planner

TRAIN = Stage("train_aligner", f"{__package__}.training.train:train_aligner", 6, "words")
ALIGN = Stage("align", f"{__package__}.align:align_shard", 6, "words")

_SPELLING_KEYS = ("lexicon", "graphemes")
_TRAINING = NUMBA + Cost(mem_mb=100, seconds=6, disk_mb=5)
_TRAINING_PER_HOUR = Cost(mem_mb=800, seconds=50)
_PER_HOUR = Cost(seconds=35, disk_mb=4)
_FORKS = Cost(mem_mb=450)  # Of a shard of an hour or more. A shorter one has fewer and smaller.
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=1200)  # Its features and their deltas are in memory at once.


def add_jobs(planner: Planner) -> None:
    settings = planner.config.speech.align
    arguments: dict[str, object] = {"refine": settings.refines}
    if saved := settings.saved_aligner:
        check_features(saved, aligner_features(planner))
        arguments["aligner"] = planner.content(saved, [saved])
        planner.notes += [
            f"Warning: `{key}` is not read, because {saved} spells words as it was trained to."
            for key in _SPELLING_KEYS
            if getattr(settings, key)
        ]
    else:
        _add_training(planner)
    for shard in planner.all_shards:
        planner.add(
            ALIGN,
            shard.wildcards,
            {"transcripts": planner.records(shard.transcripts_json), **arguments},
            NUMBA
            + _PER_HOUR * shard.hours
            + _FORKS * min(1, shard.hours)
            + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )


def training_sample(planner: Planner) -> Argument:
    """What to train on, with an entry for each of `planner.all_shards`."""
    shards = [
        (shard.corpus, [u for u in shard.utterances if u.split == "train"])
        for shard in planner.all_shards
    ]
    return planner.records(choose_sample(shards, planner.config.seed))


def training_hours(planner: Planner) -> float:
    return min(SAMPLE_S / 3600, sum(map(planner.hours, planner.shards)))


def _add_training(planner: Planner) -> None:
    planner.add(
        TRAIN,
        {},
        {
            "samples": training_sample(planner),
            "settings": aligner_features(planner),
            **{key: _spelling_file(planner, key) for key in _SPELLING_KEYS},
        },
        _TRAINING
        + _TRAINING_PER_HOUR * training_hours(planner)
        + _PER_HOUR_OF_THE_LONGEST * max((s.longest_hours for s in planner.all_shards), default=0),
    )


def _spelling_file(planner: Planner, key: str) -> Argument | None:
    file: Path | None = getattr(planner.config.speech.align, key)
    if file and not file.is_file():
        raise UserError(f"speech.align.{key}: there is no file {file}.")
    return planner.content(file, [file]) if file else None
