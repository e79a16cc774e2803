"""Planning realignment rounds, and saving the aligner."""

from dataclasses import replace
from pathlib import Path

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.hashing import stable_int
from corpusmill.speech.align.hmm.plan import language_of, speakers_of, training_hours
from corpusmill.speech.align.realignment.publish import network_folder, saved_networks
from corpusmill.workflow.planning.costs import NUMBA, TORCH, Cost
from corpusmill.workflow.planning.frozen import COPY_FROZEN
from corpusmill.workflow.planning.jobs import Stage

TRAIN = Stage("train_network", f"{__package__}.train:train_network", 5, "words", runs_network=True)
REALIGN = Stage("realign", f"{__package__}.realign:realign", 11, "words", runs_network=True)
PUBLISH = Stage("publish_aligner", f"{__package__}.publish:publish_aligner", 1, "words")

_TRAINING = TORCH + NUMBA + Cost(disk_mb=2)
_TRAINING_PER_HOUR = Cost(seconds=100)
_PER_HOUR = Cost(seconds=30, disk_mb=4)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=600)
_SAVED_ALIGNER = Cost(disk_mb=5)


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.speech.align
    saved, fixed = settings.saved_aligner, planner.fixed_aligner
    rounds = _saved_rounds(planner, fixed) if fixed else settings.rounds or 0
    for number in range(1, rounds + 1):
        if not fixed:
            _add_training(planner, number)
        elif not saved:
            network, stage = network_folder(fixed, number), replace(TRAIN, runs_network=False)
            copy = {"frozen": planner.content(network, [network])}
            planner.add(replace(stage, function=COPY_FROZEN), {"round": number}, copy)
        _add_realignment(planner, number, saved)
    if not saved:
        planner.add(PUBLISH, {}, cost=_SAVED_ALIGNER)


def _saved_rounds(planner: CorpusPlanner, aligner: Path) -> int:
    """With a saved aligner nothing trains, so there are no more rounds than it has networks."""
    available = len(saved_networks(aligner))
    wanted = planner.config.speech.align.rounds
    if wanted is not None and wanted > available:
        planner.notes.append(
            f"Warning: `rounds` is {wanted}, but {aligner} has networks for {available}. "
            f"Using {available}."
        )
    return available if wanted is None else min(wanted, available)


def _add_training(planner: CorpusPlanner, number: int) -> None:
    seed = stable_int(planner.config.seed, "round", number)
    planner.add(
        TRAIN,
        {"round": number},
        {"refine": planner.config.speech.align.refines, "seed": seed},
        _TRAINING + _TRAINING_PER_HOUR * training_hours(planner),
    )


def _add_realignment(planner: CorpusPlanner, number: int, saved: Path | None) -> None:
    arguments: dict[str, object] = {"refine": planner.config.speech.align.refines}
    if saved:
        network = network_folder(saved, number)
        arguments["aligner"] = planner.content(saved, [saved])
        arguments["network"] = planner.content(network, [network])
    for shard in planner.all_shards:
        planner.add(
            REALIGN,
            {**shard.wildcards, "round": number},
            arguments | speakers_of(planner, shard) | language_of(planner, shard.corpus),
            TORCH
            + NUMBA
            + _PER_HOUR * shard.hours
            + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )
