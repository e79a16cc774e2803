"""What the rules ask of the plan, and what the plan learns from the rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter
from typing import TypeAlias

from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.snakemake.internals import Rules, declared_files

Wildcards: TypeAlias = Mapping[str, str]
InputFunction: TypeAlias = Callable[[Wildcards], list[str]]


class Wiring:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._by_rule: dict[str, list[Job]] = defaultdict(list)
        for job in plan.jobs:
            self._by_rule[job.stage.rule].append(job)
        self._groups: dict[tuple[str, ...], dict[tuple[str, ...], list[Job]]] = {}
        self.makers: dict[str, Job] = {}
        """The job that writes each output, by its absolute path."""
        self.folders: set[str] = set()
        """Those of the outputs that are folders."""
        self._rule_names: dict[str, str] = {}

    def matching(self, rule: str, wildcards: Wildcards) -> list[Job]:
        """A rule's jobs that agree with these wildcards wherever they have them too."""
        jobs, wanted = self._by_rule[rule], dict(wildcards.items())
        shared = [name for name in wanted if jobs and name in jobs[0].wildcards]
        question = (rule, *shared)
        if question not in self._groups:  # Grouped once, since thousands of jobs may ask.
            self._groups[question] = defaultdict(list)
            for job in jobs:
                self._groups[question][tuple(job.wildcards[name] for name in shared)].append(job)
        return self._groups[question][tuple(wanted[name] for name in shared)]

    def connect(self, rules: Rules) -> None:
        """Give each job the files that its rule declares, and so the jobs that it follows."""
        declared = {
            rule: declared_files(rules, rule) for rule, jobs in self._by_rule.items() if jobs
        }
        self._rule_names = {rule: files.name for rule, files in declared.items()}
        prefix = self.absolute("")
        for job in self._plan.jobs:
            rule = declared[job.stage.rule]
            paths = {key: pattern.format(**job.wildcards) for key, pattern in rule.outputs.items()}
            job.outputs = {key: path.removeprefix(prefix) for key, path in paths.items()}
            self.makers |= dict.fromkeys(paths.values(), job)
            self.folders.update(paths[key] for key in rule.folders)
        for job in self._plan.jobs:
            job.inputs = {
                key: [*map(str, function(job.wildcards))]
                for key, function in declared[job.stage.rule].inputs.items()
                if key != "plan"
            }
            job.after = {}
            for path in dict.fromkeys(path for paths in job.inputs.values() for path in paths):
                job.after.setdefault(self.makers[path].name, []).append(path.removeprefix(prefix))

    def named_or_following(self, names: set[str]) -> set[str]:
        """The jobs of these rules and files, and all that follow them."""
        found = {self.makers[path].name for path in names if path in self.makers}
        found |= {job.name for job in self._plan.jobs if self._rule_names[job.stage.rule] in names}
        after = {job.name: job.after for job in self._plan.jobs}
        for name in TopologicalSorter(after).static_order() if found else ():
            if not found.isdisjoint(after[name]):
                found.add(name)
        return found

    def absolute(self, output: str) -> str:
        return f"{self._plan.config.output_dir}/{output}"


def any_of(names: Iterable[str]) -> str:
    """A wildcard constraint that only these names meet."""
    return "|".join(map(re.escape, names)) or "(?!)"
