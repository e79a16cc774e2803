"""How the aligner and each round's network learned."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusmill.files import read_json


@dataclass(frozen=True)
class Round:
    round: int
    frames: int
    changed_share: float
    """Of the frames' labels, against the round before."""
    epochs: list[dict[str, float]]
    """Empty when the network came with a saved aligner."""


@dataclass(frozen=True)
class Training:
    iterations: list[dict[str, Any]]
    """The HMM's. Empty with a saved aligner."""
    rounds: list[Round]


def training_of(hmm: Path | None, networks: list[Path], realigned: list[Path]) -> Training:
    """The folders in `networks` and `realigned` are each named `roundN`."""
    epochs = {folder.name: read_json(folder / "history.json")["epochs"] for folder in networks}
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in realigned:
        changes[folder.name].update(read_json(folder / "changes.json"))
    rounds = [
        Round(
            round=int(name.removeprefix("round")),
            frames=tally["frames"],
            changed_share=tally["changed"] / max(1, tally["frames"]),
            epochs=epochs.get(name, []),
        )
        for name, tally in changes.items()
    ]
    return Training(read_json(hmm / "history.json")["iterations"] if hmm else [], rounds)
