"""One run of Snakemake over a plan: what is stale, and how the build starts and ends."""

import atexit
import time
from pathlib import Path

from filelock import BaseFileLock

from corpusmill.errors import UserError
from corpusmill.wording import count, first_few
from corpusmill.workflow import internals
from corpusmill.workflow.dry_run import describe_jobs
from corpusmill.workflow.ending import describe_failures, describe_results
from corpusmill.workflow.gpus import local_gpus
from corpusmill.workflow.inputs import refuse_to_overwrite_inputs
from corpusmill.workflow.jobs import Job
from corpusmill.workflow.lock import lock_output_dir
from corpusmill.workflow.opening import describe_orphans, disk_warning
from corpusmill.workflow.orphans import find_orphans, remove_orphans
from corpusmill.workflow.ownership import Ownership, is_editable
from corpusmill.workflow.plan import Plan
from corpusmill.workflow.provenance import make_specs, save_plan
from corpusmill.workflow.receipts import Receipt, all_receipts, read_receipt
from corpusmill.workflow.resources import asks_for_gpus
from corpusmill.workflow.specs import Spec
from corpusmill.workflow.staleness import Staleness
from corpusmill.workflow.terminal import Terminal
from corpusmill.workflow.triggers import Triggers
from corpusmill.workflow.upgrade import Upgrade

_NO_TOUCH = (
    "--touch cannot make corpusmill's outputs up to date, because receipts decide what is stale, "
    "and not dates. A dry-run (-n) says why each job must run."
)
_NO_GPU = (
    "`device` is cuda, but this machine has no GPU. Set `device: auto` or `cpu`, "
    "or build on a cluster with `--profile slurm`."
)


class Session:
    def __init__(
        self,
        workflow: internals.Workflow,
        plan: Plan,
        config_file: Path,
        triggers: Triggers,
        terminal: Terminal,
    ) -> None:
        self._workflow, self._plan, self._config_file = workflow, plan, config_file
        self._triggers, self._terminal = triggers, terminal
        self._receipts = all_receipts(plan.layout)
        self._upgrade = Upgrade(plan, self._receipts)
        self._receipts |= self._upgrade.receipts
        staleness = Staleness(plan, self._receipts)
        self.reasons = staleness.reasons
        self.orphans = find_orphans(plan, self._receipts, config_file)
        self._with_gpus = asks_for_gpus(plan.config, internals.offered_gpus(workflow))
        self._specs: list[Spec] = []
        self._started_at: float | None = None
        self._is_hooked = False
        self._lock: BaseFileLock | None = None
        triggers.write(self.reasons)
        terminal.say("\n".join(plan.notes))
        terminal.say(describe_orphans(self.orphans) if self.orphans else None)
        self._name_kept(staleness.edited, "changed by hand. Delete one to have it written again")
        terminal.send("if_idle", self._results(self._receipts))
        atexit.register(self.explain_dry_run)

    def start_with_host(self) -> None:
        if not self._is_hooked:
            self._is_hooked = True
            internals.before_first_job(self._workflow, self.start)

    def jobs_to_run(self) -> list[Job]:
        """In the plan's order."""
        outputs, root = set(internals.outputs_to_make(self._workflow)), self._plan.config.output_dir
        return [
            job
            for job in self._plan.jobs
            if any(f"{root}/{output}" in outputs for output in job.outputs.values())
        ]

    def start(self) -> None:
        """Runs before the first job, and not in a dry-run."""
        jobs, plan = self.jobs_to_run(), self._plan
        if self._started_at is not None or not (jobs or self.orphans):
            return
        started_at = time.time()
        with self._terminal.plain_errors():
            self._refuse_impossible()
            self._specs = make_specs(plan, jobs, self._receipts, self._config_file, self._with_gpus)
            replaced = _outputs_of(self._specs)
            refuse_to_overwrite_inputs(plan.config, replaced)
            self._terminal.say(disk_warning(jobs, self._receipts, plan.config.output_dir))
            self._lock = lock_output_dir(plan.layout)
            ownership = Ownership(plan.layout, self._receipts.values())
            ownership.claim(replaced)
            ownership.set_damaged_aside(replaced)
            self._tidy_and_save(jobs)
        self._started_at = started_at
        self._triggers.settle(jobs)
        internals.lift_rate_limit(self._workflow)
        self._terminal.send(
            "jobs", [self._to_follow(*pair) for pair in zip(jobs, self._specs, strict=True)]
        )

    def refuse_late_edits(self, job: Job) -> None:
        """A user may correct a TextGrid while a long build is on its way to that file."""
        editable = [*filter(is_editable, job.outputs.values())]
        if self._started_at is None or not editable:
            return
        receipt = read_receipt(self._plan.layout.receipt(job.name))
        with self._terminal.plain_errors():
            ownership = Ownership(self._plan.layout, filter(None, [receipt]))
            ownership.claim(editable, since=self._started_at)

    def unlock(self) -> None:
        if self._lock:
            self._lock.release()

    def succeed(self) -> None:
        self.unlock()
        self._terminal.say(
            f"Done. {self._results(self._receipts | self._new_receipts())}", "ending"
        )

    def fail(self) -> None:
        """Repeat each cause, which other jobs' messages have pushed up the screen."""
        self.unlock()
        failed = [receipt for receipt in self._new_receipts().values() if not receipt.finished]
        self._terminal.say(describe_failures(self._plan.layout, failed), "ending")

    def _refuse_impossible(self) -> None:
        executor = internals.executor_kind(self._workflow)
        if executor == "touch":
            raise UserError(_NO_TOUCH)
        if self._plan.config.device == "cuda" and executor == "local" and not local_gpus():
            raise UserError(_NO_GPU)

    def _tidy_and_save(self, jobs: list[Job]) -> None:
        plan, rerun = self._plan, {job.name for job in jobs}
        self._upgrade.save()
        kept = remove_orphans(plan, find_orphans(plan, self._receipts, self._config_file, rerun))
        self._name_kept(kept, "yours, among outputs that the config no longer has")
        save_plan(plan, self._config_file, self._receipts.values())
        for spec in self._specs:
            spec.save()

    def _to_follow(self, job: Job, spec: Spec) -> dict[str, object]:
        receipt = str(self._plan.layout.receipt(job.name))
        facts = {"target": job.stage.target, "rule": job.stage.rule, "seconds": job.cost.seconds}
        return facts | {"receipt": receipt, "run": spec.receipt.run}

    def _new_receipts(self) -> dict[str, Receipt]:
        """Of the jobs that this build has started."""
        runs = {spec.receipt.job: spec.receipt.run for spec in self._specs}
        receipts = map(read_receipt, map(self._plan.layout.receipt, runs))
        return {r.job: r for r in receipts if r and r.run == runs[r.job]}

    def _results(self, receipts: dict[str, Receipt]) -> str:
        """Of the jobs that are up to date."""
        stale = self.reasons.keys() - {spec.receipt.job for spec in self._specs}
        current = (receipts.get(job.name) for job in self._plan.jobs if job.name not in stale)
        return describe_results(self._plan.config.output_dir, [*filter(None, current)])

    def _name_kept(self, files: list[str], why: str) -> None:
        if files:
            self._terminal.say(f"Keeping {count(len(files), 'file')}, {why}: {first_few(files)}")

    def explain_dry_run(self) -> None:
        """At the exit, since Snakemake calls no handler in a dry-run."""
        if internals.executor_kind(self._workflow) != "dry-run" or not (jobs := self.jobs_to_run()):
            return
        plan = self._plan
        self._terminal.say(describe_jobs(plan, jobs, self.reasons, self._with_gpus), "listing")
        self._terminal.say(disk_warning(jobs, self._receipts, plan.config.output_dir))
        try:
            outputs = [output for job in jobs for output in job.outputs.values()]
            Ownership(plan.layout, self._receipts.values()).claim(outputs)
        except UserError as error:
            self._terminal.say(f"Warning: {error}")


def _outputs_of(specs: list[Spec]) -> list[str]:
    receipts = (r for spec in specs for r in (spec.receipt, spec.stands_in_for) if r)
    return [*dict.fromkeys(output for receipt in receipts for output in receipt.outputs)]
