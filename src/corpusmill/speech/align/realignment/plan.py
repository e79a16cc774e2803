"""Planning realignment rounds, and saving the aligner."""

from pathlib import Path

from corpusmill.hashing import stable_int
from corpusmill.speech.align.hmm.plan import training_hours, training_sample
from corpusmill.speech.align.realignment.publish import network_folder, saved_networks
from corpusmill.workflow.planning.costs import NUMBA, TORCH, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Planner

TRAIN = Stage("train_network", f"{__package__}.train:train_network", 3, "words", runs_network=True)
REALIGN = Stage("realign", f"{__package__}.realign:realign", 5, "words", runs_network=True)
PUBLISH = Stage("publish_aligner", f"{__package__}.publish:publish_aligner", 1, "words")

_TRAINING = TORCH + NUMBA + Cost(disk_mb=2)
_TRAINING_PER_HOUR = Cost(seconds=50)
_PER_HOUR = Cost(seconds=30, disk_mb=4)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=600)
_SAVED_ALIGNER = Cost(disk_mb=5)


def add_jobs(planner: Planner) -> None:
    settings = planner.config.speech.align
    saved = settings.saved_aligner
    rounds = _saved_rounds(planner, saved) if saved else settings.rounds or 0
    for number in range(1, rounds + 1):
        if not saved:
            _add_training(planner, number)
        _add_realignment(planner, number, saved)
    if not saved:
        planner.add(PUBLISH, {}, cost=_SAVED_ALIGNER)


def _saved_rounds(planner: Planner, aligner: Path) -> int:
    """With a saved aligner nothing trains, so there are no more rounds than it has networks."""
    available = len(saved_networks(aligner))
    wanted = planner.config.speech.align.rounds
    if wanted is not None and wanted > available:
        planner.notes.append(
            f"Warning: `rounds` is {wanted}, but {aligner} has networks for {available}. "
            f"Using {available}."
        )
    return available if wanted is None else min(wanted, available)


def _add_training(planner: Planner, number: int) -> None:
    seed = stable_int(planner.config.seed, "round", number)
    planner.add(
        TRAIN,
        {"round": number},
        {"samples": training_sample(planner), "seed": seed},
        _TRAINING + _TRAINING_PER_HOUR * training_hours(planner),
    )


def _add_realignment(planner: Planner, number: int, saved: Path | None) -> None:
    arguments: dict[str, object] = {"refine": planner.config.speech.align.refines}
    if saved:
        network = network_folder(saved, number)
        arguments["aligner"] = planner.content(saved, [saved])
        arguments["network"] = planner.content(network, [network])
    for shard in planner.all_shards:
        planner.add(
            REALIGN,
            {**shard.wildcards, "round": number},
            {"transcripts": planner.records(shard.transcripts_json), **arguments},
            TORCH
            + NUMBA
            + _PER_HOUR * shard.hours
            + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )
