"""Planning the HMM's training and first alignment."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.header import check_features
from corpusmill.speech.align.hmm.sample import SAMPLE_S
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

TRAIN = Stage(
    "train_aligner", "corpusmill.speech.align.hmm.train:train_aligner", 2, "words", repeatable=False
)
ALIGN = Stage("align", "corpusmill.speech.align.hmm.align:align_shard", 2, "words")


def add_jobs(planner: Planner) -> None:
    settings = planner.config.speech.align
    arguments: dict[str, object] = {"refine": settings.refines}
    sources = []
    if saved := settings.saved_aligner:
        check_features(saved, planner.config.speech.features)
        arguments["aligner"] = saved
        sources.append(planner.cache.content_digest(saved))
        if settings.lexicon:
            planner.notes.append(
                f"Warning: `lexicon` is not read, because {saved} has the one it was trained with."
            )
    else:
        _add_training(planner)
    for shard in planner.all_shards:
        planner.add(
            ALIGN,
            shard.wildcards,
            {"transcripts": planner.records(shard.transcripts_json), **arguments},
            sources=sources,
            cost=Cost(
                mem_mb=600 + 1200 * shard.longest_hours,
                seconds=5 + 60 * shard.hours,
                disk_mb=4 * shard.hours,
            ),
        )


def _add_training(planner: Planner) -> None:
    speech = planner.config.speech
    lexicon = speech.align.lexicon
    hours = min(SAMPLE_S / 3600, sum(shard.hours for shard in planner.all_shards))
    planner.add(
        TRAIN,
        {},
        {
            "samples": planner.training_sample,
            "settings": speech.features,
            "lexicon": lexicon,
        },
        sources=[_lexicon_digest(planner, lexicon)] if lexicon else [],
        cost=Cost(mem_mb=800 + 400 * hours, seconds=10 + 90 * hours, disk_mb=5),
    )


def _lexicon_digest(planner: Planner, lexicon: Path) -> str:
    if not lexicon.is_file():
        raise UserError(f"speech.align.lexicon: there is no file {lexicon}.")
    return planner.cache.content_digest(lexicon)
