"""What the Snakefile sees of a build: the names that rules use, and the handlers."""

import os
import re
import sys
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from snakemake.io import ancient

from corpusmill.config.root import Config
from corpusmill.errors import UserError
from corpusmill.hashing import digest
from corpusmill.outputs import is_working_file
from corpusmill.stages import TARGETS
from corpusmill.workflow.messages.opening import suggest_target
from corpusmill.workflow.messages.terminal import Terminal
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import MakePlan, load_plan, plan_with_cache
from corpusmill.workflow.running.fork_server import start_server
from corpusmill.workflow.snakemake import internals
from corpusmill.workflow.snakemake.resources import Requests
from corpusmill.workflow.snakemake.session import Session
from corpusmill.workflow.snakemake.settings import find_config
from corpusmill.workflow.snakemake.triggers import Triggers
from corpusmill.workflow.snakemake.wiring import InputFunction, Wildcards, Wiring, any_of

_STATE = Path(".snakemake", "corpusmill")
_SHOWN = re.compile("mem_mb|runtime|gpu|slurm")


class Build:
    def __init__(
        self, workflow: internals.Workflow, config: Mapping[str, Any], make_plan: MakePlan
    ) -> None:
        self._workflow, self._terminal = workflow, Terminal()
        self._module = internals.module_name(workflow)
        self.variable = "_".join(filter(None, ["CORPUSMILL_OUTPUT_DIR", self._module]))
        """Tells a cluster job where the plan is. It reads no config, which may be edited."""
        self._config_file: Path | None = None
        self._output_dir_as_written = str(config.get("output_dir", "results"))
        with self._terminal.plain_errors():
            if internals.is_main_process(workflow):
                settings, self._config_file = find_config(workflow, config)
                self._refuse_shared_output_dir(settings)
                if not internals.is_dry_run(workflow):
                    start_server(settings.sections)
                self.plan = plan_with_cache(make_plan, settings, _state_of(settings))
                os.environ[self.variable] = str(settings.output_dir)
            else:
                self.plan = load_plan(Path(os.environ[self.variable]))
        # Snakemake would take braces in the working folder's path for wildcards, but a host
        # may put a `prefix` before a module's relative paths.
        state = _state_of(self.plan.config)
        self._state = state.absolute() if self._module else state
        self._wiring, self._triggers = Wiring(self.plan), Triggers(self._state / "why", self.plan)
        self._session: Session | None = None
        self._is_connected = False
        self.requests = Requests(self.plan.config, internals.offered_gpus(workflow), self._job_of)
        self.corpora = any_of(chain(*self.plan.config.sections.values()))
        self.tidied = str(self._state / "tidied")

    def connect(self, rules: internals.Rules) -> None:
        """Decide what is stale, once every rule has said what it reads and writes."""
        if self._is_connected:
            return
        self._is_connected = True
        self._wiring.connect(rules)
        if self._config_file:
            with self._terminal.plain_errors():
                self._session = Session(
                    self._workflow,
                    self.plan,
                    self._config_file,
                    self._triggers,
                    self._terminal,
                    lambda: self._forced,
                )
            Path(self.tidied).unlink(missing_ok=True)

    @property
    def session(self) -> Session:
        """Only the main process has one."""
        assert self._session
        return self._session

    def out(self, pattern: str) -> str:
        """A path under `output_dir`."""
        return self._wiring.absolute(pattern)

    def log_of(self, job: str) -> str:
        return str(self.plan.layout.log(job))

    def jobs(self, rule: str, wildcards: Wildcards | None = None) -> list[Job]:
        return self._wiring.matching(rule, wildcards or {})

    def plan_of(self, rule: str) -> InputFunction:
        """The input that ties a rule to the plan, and makes its stale jobs run."""

        def trigger(wildcards: Wildcards) -> Any:
            if not (jobs := self._wiring.matching(rule, wildcards)):
                return str(self._state / f"the config has no use for {rule} here")
            if self._session and not self._is_fresh(jobs[0]):
                self._session.refuse_touch()
            path = self._triggers.path(jobs[0])
            return ancient(path) if self._is_fresh(jobs[0]) else path

        return trigger

    def planned(self, rule: str, output: str | None = None, **fixed: object) -> InputFunction:
        """An input: the outputs (one by name, or all) of a rule's planned jobs, in plan order.

        Only jobs that share the asking job's wildcards count, with `fixed` overriding those.
        It is empty where the config has no use for the rule, so rules need no branches.
        """

        def paths(wildcards: Wildcards) -> list[str]:
            wanted = dict(wildcards.items()) | {key: str(value) for key, value in fixed.items()}
            return [
                self._as_input(path)
                for job in self._wiring.matching(rule, wanted)
                for name, path in job.outputs.items()
                if output in (None, name)
            ]

        return paths

    def results(self, *targets: str) -> InputFunction:
        """An input: what users open of these targets."""
        return lambda wildcards: [*map(self._as_input, self._results(targets))]

    def target(self, *targets: str) -> InputFunction:
        """The input of a target's rule. None of it is `ancient`, as a host's rule may take it."""

        def paths(wildcards: Wildcards) -> list[str]:
            possible = self.plan.possible_targets
            wanted = (*targets, *(other for t in targets for other in TARGETS[t].brings))
            for target in set(targets).difference(possible):
                given = ", ".join(possible)
                unless = f" unless {TARGETS[target].needs} is set" * bool(TARGETS[target].needs)
                self._terminal.stop(
                    f"This config's corpora cannot give `{target}`{unless}. They give {given}."
                )
            # Snakemake calls `onstart`, which removes orphans, only if it has a job to run.
            needs_a_job = self._session and self._session.must_tidy and not self._module
            return [*map(self.out, self._results(wanted)), *([self.tidied] if needs_a_job else [])]

        return paths

    def aliases(self, folders: bool) -> str:
        """A wildcard constraint: the other paths of the results that are folders, or files."""
        is_folder = self._wiring.folders.__contains__
        return any_of(name for name, path in self._aliases.items() if is_folder(path) == folders)

    def absolute(self, wildcards: Wildcards) -> str:
        """An input: the result that the only wildcard is another path of."""
        [(_, alias)] = wildcards.items()
        return self._aliases[alias]

    @property
    def bare_words(self) -> str:
        """A wildcard constraint. In a module, such a name may be one of the host's files."""
        return any_of([]) if self._module else r"\w+"

    def suggest(self, wildcards: Wildcards) -> NoReturn:
        """An input, of the rule that Snakemake tries for a word that names no other."""
        self._terminal.stop(suggest_target(wildcards["word"]))

    def python(self, wildcards: Wildcards, input: Any) -> str:
        """It takes `input` so that Snakemake does not count another path as a reason to rerun."""
        return sys.executable

    def name(self, wildcards: Wildcards, input: Any, threads: int, resources: Any) -> str:
        """What Snakemake prints in place of a job's files. Its log has the same name."""
        asked = [f"{key}={value}" for key, value in resources.items() if _SHOWN.match(key)]
        return f"{self._job_of(input).name} (threads: {threads}, {', '.join(asked)})"

    def spec(self, wildcards: Wildcards, input: Any) -> str:
        """The job's spec. Snakemake asks for it just before it deletes the job's old outputs."""
        job = self._job_of(input)
        if self._session:
            self._session.before_job(job)
        return str(self.plan.layout.spec(job.name))

    def _refuse_shared_output_dir(self, config: Config) -> None:
        others = (b for b in _builds.values() if b._workflow is self._workflow)
        if any(other.plan.config.output_dir == config.output_dir for other in others):
            raise UserError(
                f"Two modules have the `output_dir` {config.output_dir}. Give each its own."
            )

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Each other way to write a result's path, since a link may lead to `output_dir`."""
        folder = self._config_file.parent if self._config_file else Path()
        written = os.path.normpath(folder.absolute() / self._output_dir_as_written)
        roots = {written, os.path.relpath(written), os.path.relpath(self.plan.config.output_dir)}
        return {
            os.path.normpath(f"{root}/{output}"): self.out(output)
            for root in roots - {str(self.plan.config.output_dir)}
            for output in self._results(tuple(TARGETS))
            if "{" not in root
        }

    def _results(self, targets: tuple[str, ...]) -> list[str]:
        jobs = (job for job in self.plan.jobs if job.stage.target in targets)
        return [path for job in jobs for path in job.outputs.values() if not is_working_file(path)]

    def _as_input(self, output: str) -> str:
        path = self.out(output)
        maker = self._wiring.makers[path]
        return ancient(path) if self._is_fresh(maker) and maker.name not in self._forced else path

    @cached_property
    def _forced(self) -> set[str]:
        names = internals.forced_names(self._workflow)
        return self._wiring.named_or_following({self._aliases.get(name, name) for name in names})

    def _is_fresh(self, job: Job) -> bool:
        return self._session is not None and job.name not in self._session.reasons

    def _job_of(self, input: Any) -> Job:
        return self._triggers.jobs[str(input.plan)]


_builds: dict[tuple[int, str | None], Build] = {}


def build_of(workflow: internals.Workflow, config: Mapping[str, Any], make_plan: MakePlan) -> Build:
    """Plan once for each module, though a host reads the Snakefile again at every `use rule`."""
    key = id(workflow), internals.module_name(workflow)  # A build keeps its workflow alive.
    if key not in _builds:
        _builds[key] = Build(workflow, config, make_plan)
    return _builds[key]


def _state_of(config: Config) -> Path:
    """What Snakemake's working folder keeps for this `output_dir`. Losing it costs only time."""
    return _STATE / digest(bytes(config.output_dir))[:12]
