"""Which jobs must run, which may have to, and why. Receipts decide, and never dates."""

import os
from graphlib import TopologicalSorter
from pathlib import Path

from corpusmill.wording import first_few
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.changes import describe_changes
from corpusmill.workflow.receipts.libraries import libraries_of
from corpusmill.workflow.receipts.ownership import is_edit
from corpusmill.workflow.receipts.receipt import Receipt


class Staleness:
    def __init__(self, plan: Plan, receipts: dict[str, Receipt]) -> None:
        self._plan, self._receipts = plan, receipts
        self.reasons: dict[str, str] = {}
        """Why each job is not known to be up to date, in words."""
        self.doubtful: set[str] = set()
        """Those of them that must run only if an earlier job now writes other bytes."""
        self.edited: list[str] = []
        """Outputs that are as good as new but for the user's changes, which are kept."""
        self._adopted = {str(path.relative_to(plan.config.output_dir)) for path in plan.adopted}
        jobs = {job.name: job for job in plan.jobs}
        for name in TopologicalSorter({job.name: job.after for job in plan.jobs}).static_order():
            if reason := self._reason(jobs[name], receipts.get(name)):
                self.reasons[name] = reason
            elif pending := [earlier for earlier in jobs[name].after if earlier in self.reasons]:
                self.reasons[name] = f"follows {_rules(pending)}"
                self.doubtful.add(name)

    def _reason(self, job: Job, receipt: Receipt | None) -> str | None:
        if receipt is None or not receipt.identity:
            return "not built yet"
        if not receipt.finished:
            return "it failed last time" if receipt.error else "it was interrupted"
        if receipt.identity != job.identity:
            return describe_changes(receipt.identity, job.identity, self._plan)
        for name, now in libraries_of(job.stage).items():
            if (then := receipt.libraries.get(name) or now) != now:
                return f"{name} changed from {then} to {now}"
        return receipt.retry or self._changed_inputs(job, receipt) or self._lost_outputs(receipt)

    def _changed_inputs(self, job: Job, receipt: Receipt) -> str | None:
        if changed := [
            name
            for name, outputs in job.after.items()
            if name not in receipt.after
            or (
                name not in self.reasons
                and receipt.after[name] != self._receipts[name].digest_of(outputs)
            )
        ]:
            return f"its input from {_rules(changed)} is new"
        dropped = sorted(receipt.after.keys() - job.after.keys())
        return f"no longer follows {first_few(dropped)}" if dropped else None

    def _lost_outputs(self, receipt: Receipt) -> str | None:
        root = str(self._plan.config.output_dir)  # A Path for each TextGrid would take seconds.
        for output in receipt.outputs:
            if output not in receipt.files and not Path(root, output).exists():
                return f"{output} is missing"
        for file, (size, _) in receipt.files.items():
            if file in self._adopted:
                return f"you have edited {file}"
            try:
                if os.stat(f"{root}/{file}").st_size == size:  # noqa: PTH116
                    continue
            except (FileNotFoundError, NotADirectoryError):
                return f"{file} is missing"
            if not is_edit(Path(root), file, size):
                return f"{file} is damaged"
            self.edited.append(file)
        return None


def _rules(jobs: list[str]) -> str:
    return first_few(dict.fromkeys(name.partition("/")[0] for name in jobs))
