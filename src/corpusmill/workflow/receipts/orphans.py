"""What earlier jobs have left in `output_dir` and must go: orphans, and lists that would leak."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path

from corpusmill.outputs import is_working_file
from corpusmill.stages import TARGETS
from corpusmill.workflow.planning.inputs import folders_of_inputs
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.ownership import Ownership
from corpusmill.workflow.receipts.receipt import Receipt


def find_orphans(
    plan: Plan, receipts: dict[str, Receipt], config_file: Path, rerun: Collection[str] = ()
) -> list[Receipt]:
    """The jobs that the config no longer has, and whose outputs nothing needs.

    A stale `egs.scp` still points into its old shards, so they stay until it is among the jobs
    in `rerun`. An output that the config now reads, such as a saved aligner, stays too.
    """
    planned = {job.name for job in plan.jobs}
    targets, corpora = plan.possible_targets, {*chain(*plan.config.sections.values())}

    def is_abandoned(receipt: Receipt) -> bool:
        """Two configs may share `output_dir`. Neither erases the other's corpora or targets."""
        maker = Path(receipt.config_file)
        if maker == config_file or (maker.name == config_file.name and not maker.exists()):
            return True
        is_same_corpus = not corpora.isdisjoint(receipt.job.split("/")[1:3])
        return receipt.target in targets and (is_same_corpus or TARGETS[receipt.target].is_one_set)

    # An output that another job now writes needs its old receipt until it has a new one.
    waiting = {o for job in plan.jobs if job.name not in receipts for o in job.outputs.values()}
    orphans = {
        name: receipt
        for name, receipt in receipts.items()
        if name not in planned and is_abandoned(receipt) and waiting.isdisjoint(receipt.outputs)
    }
    kept = [r for name, r in receipts.items() if name not in orphans and name not in rerun]
    for receipt in kept:  # It grows, with what the kept jobs were made from.
        kept += [orphans.pop(name) for name in receipt.after if name in orphans]
    inputs = folders_of_inputs(plan.config).keys()
    root = plan.config.output_dir
    return [r for r in orphans.values() if inputs.isdisjoint(map(root.joinpath, r.outputs))]


def remove_orphans(plan: Plan, orphans: list[Receipt]) -> list[str]:
    """Remove their outputs and records. Returns the user's own files among them, which stay."""
    ownership, kept = Ownership(plan.layout, orphans), []
    planned = {output for job in plan.jobs for output in job.outputs.values()}
    for receipt in orphans:
        for output in (output for output in receipt.outputs if output not in planned):
            kept += ownership.remove(output)
        plan.layout.forget(receipt.job)
    return kept


def find_leaking(
    plan: Plan, receipts: dict[str, Receipt], config_file: Path, stale: Collection[str]
) -> dict[str, list[str]]:
    """By job, the results that list what to train on from before it was held out or dropped."""
    found = [
        receipt
        for job in plan.jobs
        if job.withheld and job.name in stale and (receipt := receipts.get(job.name))
        if receipt.withheld != job.withheld
    ]
    if sets := {receipt.target for receipt in found if TARGETS[receipt.target].is_one_set}:
        found += (
            r for r in find_orphans(plan, receipts, config_file, receipts) if r.target in sets
        )
    inputs, root = folders_of_inputs(plan.config), plan.config.output_dir

    def can_go(output: str) -> bool:
        return (root / output).exists() and not (is_working_file(output) or root / output in inputs)

    return {r.job: outputs for r in found if (outputs := [*filter(can_go, r.outputs)])}
