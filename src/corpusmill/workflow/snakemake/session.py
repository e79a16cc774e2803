"""One run of Snakemake over a plan: what is stale, and how the build starts and ends."""

import atexit
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import BaseFileLock

from corpusmill.errors import UserError
from corpusmill.outputs import is_editable
from corpusmill.wording import count, first_few
from corpusmill.workflow.messages.dry_run import describe_jobs
from corpusmill.workflow.messages.ending import describe_failures, describe_results, describe_work
from corpusmill.workflow.messages.opening import describe_disk_use, describe_orphans, disk_warning
from corpusmill.workflow.messages.terminal import Terminal
from corpusmill.workflow.planning.inputs import refuse_to_overwrite_inputs
from corpusmill.workflow.planning.jobs import Job, prepare_for
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.lock import lock_output_dir
from corpusmill.workflow.receipts.orphans import find_leaking, find_orphans, remove_orphans
from corpusmill.workflow.receipts.ownership import Ownership
from corpusmill.workflow.receipts.provenance import make_spec, save_plan, save_users_work
from corpusmill.workflow.receipts.receipt import Receipt, all_receipts, read_receipt
from corpusmill.workflow.receipts.staleness import Staleness
from corpusmill.workflow.running.fork_server import offer_server
from corpusmill.workflow.running.gpus import local_gpus
from corpusmill.workflow.running.specs import Spec
from corpusmill.workflow.snakemake import internals
from corpusmill.workflow.snakemake.resources import asks_for_gpus
from corpusmill.workflow.snakemake.triggers import Triggers

_MOST_WARNINGS = 50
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
        forced: Callable[[], set[str]],
    ) -> None:
        self._workflow, self._plan, self._config_file = workflow, plan, config_file
        self._triggers, self._terminal = triggers, terminal
        self._receipts = all_receipts(plan.layout)
        staleness = Staleness(plan, self._receipts)
        self.reasons, self._doubtful, self._forced = staleness.reasons, staleness.doubtful, forced
        self.orphans = find_orphans(plan, self._receipts, config_file)
        self._leaking = find_leaking(plan, self._receipts, config_file, self.reasons)
        self.must_tidy = bool(self.orphans or self._leaking)
        self._with_gpus = asks_for_gpus(plan.config, internals.offered_gpus(workflow))
        self._specs: dict[str, Spec] = {}
        self._started_at: float | None = None
        self._lock: BaseFileLock | None = None
        self._saved: dict[Path, str] = {}
        """The edited outputs that are safe under corrections/."""
        if internals.is_deleting_outputs():
            outputs = (output for job in plan.jobs for output in job.outputs.values())
            self._claim(outputs, self._receipts.values())
        triggers.write(self.reasons)
        terminal.say("\n".join(plan.notes))
        warnings = (f"Warning: {warning}" for warning in plan.warnings)
        terminal.say(first_few(warnings, _MOST_WARNINGS, "\n"))
        terminal.say(describe_orphans(self.orphans) if self.orphans else None)
        self._name_kept(staleness.edited, "that changed after the build")
        terminal.send("if_idle", self._results(self._receipts))
        atexit.register(self.explain_dry_run)

    @property
    def doubtful(self) -> set[str]:
        """The jobs that keep their outputs if their inputs come out the same."""
        return self._doubtful - self._forced()

    def jobs_to_run(self) -> list[Job]:
        """In the plan's order."""
        outputs, root = set(internals.outputs_to_make(self._workflow)), self._plan.config.output_dir
        return [
            job
            for job in self._plan.jobs
            if any(f"{root}/{output}" in outputs for output in job.outputs.values())
        ]

    def start(self) -> None:
        """Ready the jobs that Snakemake will run and that have no spec yet. Never in a dry-run.

        That is all of them at once, unless a host's checkpoint adds more later.
        """
        jobs = [job for job in self.jobs_to_run() if job.name not in self._specs]
        if not jobs and (self._lock or not self.must_tidy):
            return
        plan, started_at = self._plan, time.time()
        with self._terminal.plain_errors():
            self._refuse_missing_gpu()
            refuse_to_overwrite_inputs(plan.config, _outputs_of(jobs))
            self._describe_disk(jobs)
            prepare_for(jobs, self._with_gpus)
            self._lock = self._lock or lock_output_dir(plan.layout)
            if not self._specs:
                self._terminal.say(save_users_work(plan))
                self._saved = plan.adopted
            self._claim(_outputs_of(jobs), self._receipts.values())
            if not self._specs:
                self._started_at = started_at
                self._tidy_and_save_plan(jobs)
            doubtful = self.doubtful
            for job in jobs:
                known = plan, job, self._config_file, self._with_gpus
                self._specs[job.name] = make_spec(*known, may_reuse=job.name in doubtful)
                self._specs[job.name].save()
        self._triggers.settle(jobs)
        self._terminal.send("jobs", [*map(self._to_follow, jobs)])

    def before_job(self, job: Job) -> None:
        """The last moment before Snakemake deletes a job's old outputs."""
        if not internals.is_running_jobs(self._workflow):
            return
        offer_server(is_local=internals.executor_kind(self._workflow) == "local")
        if job.name not in self._specs:
            self.start()
        self.set_outputs_aside(job)

    def set_outputs_aside(self, job: Job) -> None:
        spec, last = self._specs.get(job.name), read_receipt(self._plan.layout.receipt(job.name))
        if not spec or (last and last.run == spec.receipt.run):
            return
        with self._terminal.plain_errors():
            # A user may have corrected a TextGrid while a long build was on its way to it.
            outputs = filter(is_editable, job.outputs.values())
            self._claim(outputs, [last] if last else [], self._started_at)
            spec.set_outputs_aside()

    def refuse_touch(self) -> None:
        if internals.executor_kind(self._workflow) == "touch":
            self._terminal.stop(_NO_TOUCH)

    def unlock(self) -> None:
        if self._lock:
            self._lock.release()

    def succeed(self) -> None:
        new = self._new_receipts()
        if self._lock:  # A job may have taken over the outputs of one that is gone.
            remove_orphans(
                self._plan,
                find_orphans(self._plan, all_receipts(self._plan.layout), self._config_file),
            )
        self.unlock()
        self._terminal.say(
            f"{describe_work(new.values())} {self._results(self._receipts | new)}", "ending"
        )

    def fail(self) -> None:
        """Repeat each cause, which other jobs' messages have pushed up the screen."""
        self.unlock()
        failed = [receipt for receipt in self._new_receipts().values() if not receipt.finished]
        self._terminal.say(describe_failures(self._plan.layout, failed), "ending")

    def _refuse_missing_gpu(self) -> None:
        is_local = internals.executor_kind(self._workflow) == "local"
        if self._plan.config.device == "cuda" and is_local and not local_gpus():
            raise UserError(_NO_GPU)

    def _claim(
        self, outputs: Iterable[str], receipts: Iterable[Receipt], since: float | None = None
    ) -> None:
        ownership = Ownership(self._plan.layout, receipts, self._saved)
        self._name_copies(ownership.set_damaged_aside(ownership.claim(outputs, since)))

    def _tidy_and_save_plan(self, jobs: list[Job]) -> None:
        plan, rerun = self._plan, {job.name for job in jobs}
        kept = remove_orphans(plan, find_orphans(plan, self._receipts, self._config_file, rerun))
        self._name_kept(kept, "of yours among outputs that the config no longer has")
        ownership, leaking = Ownership(plan.layout, self._receipts.values()), self._leaking
        outputs = [output for job in leaking if job not in rerun for output in leaking[job]]
        kept = [file for output in outputs for file in ownership.remove(output)]
        self._name_kept(kept, "of yours that may list what is now held out or dropped")
        if gone := [output for output in outputs if output not in kept]:
            self._terminal.say(
                "Removed until their targets are built again, as they may list what is now held "
                f"out or dropped: {first_few(gone)}"
            )
        save_plan(plan, self._config_file, self._receipts.values())

    def _to_follow(self, job: Job) -> dict[str, object]:
        receipt = str(self._plan.layout.receipt(job.name))
        facts = {"target": job.stage.target, "rule": job.stage.rule, "seconds": job.cost.seconds}
        return facts | {
            "receipt": receipt,
            "log": str(self._plan.layout.log(job.name)),
            "run": self._specs[job.name].receipt.run,
        }

    def _new_receipts(self) -> dict[str, Receipt]:
        """Of the jobs that this build has started."""
        runs = {name: spec.receipt.run for name, spec in self._specs.items()}
        receipts = map(read_receipt, map(self._plan.layout.receipt, runs))
        return {r.job: r for r in receipts if r and r.run == runs[r.job]}

    def _results(self, receipts: dict[str, Receipt]) -> str:
        """Of the jobs that are up to date."""
        stale = self.reasons.keys() - self._specs.keys()
        current = (receipts.get(job.name) for job in self._plan.jobs if job.name not in stale)
        news = (receipts[name].news for name in self._specs if name in receipts)
        warnings = [*filter(None, news), *self._plan.warnings]
        return describe_results(self._plan.config.output_dir, [*filter(None, current)], warnings)

    def _describe_disk(self, jobs: list[Job]) -> None:
        self._terminal.say(describe_disk_use(jobs))
        self._terminal.say(disk_warning(jobs, self._receipts, self._plan.config.output_dir))

    def _name_kept(self, files: list[str], why: str) -> None:
        if files:
            self._terminal.say(f"Keeping {count(len(files), 'file')} {why}: {first_few(files)}")

    def _name_copies(self, files: list[str]) -> None:
        self._name_kept(
            files, f"that may be damaged or edited as copies in {self._plan.layout.damaged}"
        )

    def explain_dry_run(self) -> None:
        """At the exit, since Snakemake calls no handler in a dry-run."""
        if internals.executor_kind(self._workflow) != "dry-run" or not (jobs := self.jobs_to_run()):
            return
        plan = self._plan
        self._terminal.say(
            describe_jobs(plan, jobs, self.reasons, self.doubtful, self._with_gpus), "listing"
        )
        self._describe_disk(jobs)
        try:
            ownership = Ownership(plan.layout, self._receipts.values(), plan.adopted)
            ownership.claim(_outputs_of(jobs))
        except UserError as error:
            self._terminal.say(f"Warning: {error}")


def _outputs_of(jobs: list[Job]) -> list[str]:
    return [output for job in jobs for output in job.outputs.values()]
