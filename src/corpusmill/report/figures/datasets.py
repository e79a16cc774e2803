"""The figures of the training sets, with what was left out of each split."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusmill.files import read_json
from corpusmill.formats.spreadsheets import formula_unescaped
from corpusmill.report.figures.rejections import MAX_NAMED, remedy_for
from corpusmill.speech.selection.select import SETTING_OF


@dataclass(frozen=True)
class LeftOut:
    reason: str
    split: str
    """Empty for records that never had one."""
    cause: str
    """The setting with its bound, or else a remedy."""
    count: int
    examples: list[dict[str, str]]


def dataset_figures(
    summary: Path, speeds: Sequence[float], bounds: Mapping[str, float]
) -> dict[str, Any]:
    """`bounds` are those of `speech.filter`, by the reason for which each leaves a piece out."""
    figures = read_json(summary)
    train = figures["splits"].get("train")
    perturbed = None
    if train and list(speeds) != [1]:
        hours = round(train["hours"] * sum(1 / speed for speed in speeds), 6)
        sizes = {key: train[key] * len(speeds) for key in ("examples", "words")}
        perturbed = {"speeds": list(speeds), "hours": hours, **sizes}
    by_split = _left_out(summary.with_name("left_out.tsv"), bounds)
    return figures | {"perturbed": perturbed, "left_out_by_split": by_split}


def _left_out(table: Path, bounds: Mapping[str, float]) -> list[LeftOut]:
    groups: dict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    with table.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            named = {key: formula_unescaped(row[key]) for key in ("id", "corpus", "detail")}
            groups[row["reason"], row["split"]].append(named)
    return [
        LeftOut(reason, split, _cause(reason, bounds), len(rows), rows[:MAX_NAMED])
        for (reason, split), rows in sorted(groups.items(), key=lambda pair: -len(pair[1]))
    ]


def _cause(reason: str, bounds: Mapping[str, float]) -> str:
    if reason not in SETTING_OF:
        return remedy_for(reason)
    setting = SETTING_OF[reason] + (f": {bounds[reason]:g}" if reason in bounds else "")
    return f"`{setting}` leaves these out." if "." in setting else f"{setting} leaves these out."
