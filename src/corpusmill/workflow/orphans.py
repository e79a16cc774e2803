"""What jobs that are no longer planned have left in `output_dir`."""

import re
from collections.abc import Collection
from pathlib import Path

from corpusmill.workflow.inputs import folders_of_inputs
from corpusmill.workflow.ownership import Ownership
from corpusmill.workflow.plan import Plan
from corpusmill.workflow.receipts import Receipt

_SHARD = re.compile("/[0-9a-f]{16}")


def find_orphans(
    plan: Plan, receipts: dict[str, Receipt], config_file: Path, rerun: Collection[str] = ()
) -> list[Receipt]:
    """The unplanned jobs from which no output was made that will outlast the jobs in `rerun`.

    Until its index is rebuilt, a stale `egs.scp` still points into the old shards.
    """
    planned = {job.name for job in plan.jobs}
    sharded = {_SHARD.sub("", name) for name in planned}

    def is_abandoned(receipt: Receipt) -> bool:
        # Two configs in one folder share `output_dir`, and neither may erase the other's targets.
        maker = Path(receipt.config_file)
        return maker == config_file or _SHARD.sub("", receipt.job) in sharded or not maker.exists()

    orphans = {name: r for name, r in receipts.items() if name not in planned and is_abandoned(r)}
    kept = [r for name, r in receipts.items() if name not in orphans and name not in rerun]
    for receipt in kept:
        kept += [orphans.pop(name) for name in receipt.after if name in orphans]
    return list(orphans.values())


def remove_orphans(plan: Plan, orphans: list[Receipt]) -> list[str]:
    """Remove their outputs and records, but not what the config now reads.

    Returns the user's own files among those outputs, which stay.
    """
    layout, inputs = plan.layout, folders_of_inputs(plan.config)
    ownership, kept = Ownership(layout, orphans), []
    for receipt in orphans:
        for output in receipt.outputs:
            if layout.output_dir / output not in inputs:
                kept += ownership.remove(output)
        layout.forget(receipt.job)
    return kept
