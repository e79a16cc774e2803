"""What the rules ask of the plan."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeAlias

from snakemake.io import apply_wildcards

from corpusmill.workflow.jobs import Job
from corpusmill.workflow.plan import Plan

# Snakemake's own objects.
Workflow: TypeAlias = Any
Rule: TypeAlias = Any
Wildcards: TypeAlias = Any
Inputs: TypeAlias = Any

_MIN_RUNTIME_MINUTES = 10
_RUNTIME_MARGIN = 4  # Cluster nodes and their disks can be this much slower than the estimate.


class Wiring:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._by_spec = {str(plan.layout.spec(job.spec.name)): job for job in plan.jobs}
        self._by_rule: dict[str, list[Job]] = defaultdict(list)
        for job in plan.jobs:
            self._by_rule[job.spec.stage.rule].append(job)
        self._groups: dict[tuple[str, ...], dict[tuple[str, ...], list[Job]]] = {}

    def out(self, pattern: str) -> str:
        """A path under `output_dir`."""
        return str(self.plan.config.output_dir / pattern)

    def spec(self, job: str) -> str:
        """The spec of the job `rule/{wildcard}/...`: its settings and its records."""
        return str(self.plan.layout.spec(job))

    def log(self, job: str) -> str:
        return str(self.plan.layout.log(job))

    def jobs(self, rule: str) -> list[Job]:
        return self._by_rule[rule]

    def job_of(self, input: Inputs) -> Job:
        return self._by_spec[input.spec]

    def planned(
        self, rule: Rule, *outputs: str, **fixed: object
    ) -> Callable[[Wildcards], list[str]]:
        """An input: the outputs (the named ones, or all) of a rule's planned jobs, in plan order.

        Only jobs that share the asking job's wildcards count, with `fixed` overriding those.
        It is empty where the config has no use for the rule, so rules need no branches.
        """
        patterns = [str(rule.output[name]) for name in outputs] or list(map(str, rule.output))

        def paths(wildcards: Wildcards) -> list[str]:
            wanted = dict(wildcards.items()) | {key: str(value) for key, value in fixed.items()}
            jobs = self._matching(rule.rule.name, wanted)
            return [apply_wildcards(p, job.wildcards) for job in jobs for p in patterns]

        return paths

    def mem_mb(self, wildcards: Wildcards, input: Inputs, attempt: int) -> int:
        """The job's estimate, doubled at each retry."""
        return math.ceil(self.job_of(input).cost.mem_mb) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Wildcards, input: Inputs, attempt: int) -> int:
        minutes = math.ceil(self.job_of(input).cost.seconds * _RUNTIME_MARGIN / 60)
        return (_MIN_RUNTIME_MINUTES + minutes) * 2 ** (attempt - 1)

    def _matching(self, rule: str, wanted: dict[str, str]) -> list[Job]:
        jobs = self.jobs(rule)
        shared = [name for name in wanted if jobs and name in jobs[0].wildcards]
        question = (rule, *shared)
        if question not in self._groups:  # Grouped once, since thousands of jobs may ask.
            self._groups[question] = defaultdict(list)
            for job in jobs:
                self._groups[question][tuple(job.wildcards[name] for name in shared)].append(job)
        return self._groups[question][tuple(wanted[name] for name in shared)]
