"""Planning the report, which describes what the build's other targets make."""

from typing import get_args

from corpusmill.config.root import Target
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planner import Planner

WRITE = Stage("write_report", "corpusmill.report.write:write_report", 2, "report")

# What a target rests on. The alignments behind egs are shown as words.
_BENEATH = {
    "words": {"features"},
    "egs": {"features", "words"},
    "splice": {"features"},
    "mlm": {"vocab"},
    "probe": {"vocab", "mlm"},
}


def add_jobs(planner: Planner) -> None:
    targets, layout = _described_targets(planner), Layout(planner.config.output_dir)
    described = (job.spec for job in planner.jobs if job.spec.stage.target in targets)
    receipts = [str(layout.receipt(spec.name)) for spec in described]
    hours = sum(shard.hours for shard in planner.all_shards)
    planner.add(
        WRITE,
        {},
        {"targets": targets, "receipts": planner.records(receipts)},
        cost=Cost(mem_mb=800 + hours / 10, seconds=10 + hours / 10, disk_mb=3),
    )


def _described_targets(planner: Planner) -> list[str]:
    """The config's `targets` and those beneath them; or all that are possible, but the probe."""
    possible = {job.spec.stage.target for job in planner.jobs}
    chosen = possible.intersection(planner.config.targets or ()) or possible - {"probe"}
    chosen = chosen.union(*(_BENEATH.get(target, ()) for target in chosen))
    return [target for target in get_args(Target) if target in chosen]
