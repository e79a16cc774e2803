"""Planning realignment rounds, and saving the aligner."""

from pathlib import Path

from corpusmill.hashing import stable_int
from corpusmill.speech.align.hmm.sample import SAMPLE_S
from corpusmill.speech.align.realignment.publish import network_folder
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

TRAIN = Stage(
    "train_network",
    "corpusmill.speech.align.realignment.train:train_network",
    2,
    "words",
    repeatable=False,
)
REALIGN = Stage(
    "realign", "corpusmill.speech.align.realignment.realign:realign", 2, "words", repeatable=False
)
PUBLISH = Stage(
    "publish_aligner", "corpusmill.speech.align.realignment.publish:publish_aligner", 1, "words"
)


def add_jobs(planner: Planner) -> None:
    settings = planner.config.speech.align
    saved = settings.saved_aligner
    planner.rounds = _saved_rounds(planner, saved) if saved else settings.rounds or 0
    for number in range(1, planner.rounds + 1):
        if not saved:
            _add_training(planner, number)
        _add_realignment(planner, number, saved)
    if not saved:
        planner.add(PUBLISH, {}, cost=Cost(disk_mb=5))


def _saved_rounds(planner: Planner, aligner: Path) -> int:
    """With a saved aligner nothing trains, so there are no more rounds than it has networks."""
    available = 0
    while network_folder(aligner, available + 1).is_dir():
        available += 1
    wanted = planner.config.speech.align.rounds
    if wanted is not None and wanted > available:
        planner.notes.append(
            f"Warning: `rounds` is {wanted}, but {aligner} has networks for {available}. "
            f"Using {available}."
        )
    return available if wanted is None else min(wanted, available)


def _add_training(planner: Planner, number: int) -> None:
    hours = min(SAMPLE_S / 3600, sum(shard.hours for shard in planner.all_shards))
    planner.add(
        TRAIN,
        {"round": number},
        {
            "samples": planner.training_sample,
            "seed": stable_int(planner.config.seed, "round", number),
        },
        cost=Cost(mem_mb=2500, seconds=10 + 50 * hours, disk_mb=2),
    )


def _add_realignment(planner: Planner, number: int, saved: Path | None) -> None:
    arguments: dict[str, object] = {"refine": planner.config.speech.align.refines}
    sources = []
    if saved:
        arguments |= {"aligner": saved, "network": network_folder(saved, number)}
        sources.append(planner.cache.content_digest(saved))
    for shard in planner.all_shards:
        planner.add(
            REALIGN,
            {**shard.wildcards, "round": number},
            {"transcripts": planner.records(shard.transcripts_json), **arguments},
            sources=sources,
            cost=Cost(
                mem_mb=2500 + 600 * shard.longest_hours,
                seconds=10 + 30 * shard.hours,
                disk_mb=4 * shard.hours,
            ),
        )
