"""Reading the jobs' dependencies from the rules, and making Snakemake run only the stale jobs.

Left to itself, Snakemake would also run whatever is older than an input, or follows a job that
runs. So each job is shown the inputs that lead Snakemake to the plan's conclusion.
"""

import copy
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from snakemake.io import ancient, apply_wildcards, unpack
from snakemake.iocontainers import InputFiles

from corpusmill.workflow.jobs import Job
from corpusmill.workflow.wiring import Rule, Wildcards, Workflow

NamedPaths: TypeAlias = dict[str, str | list[str]]


class Graph:
    def __init__(self, workflow: Workflow, jobs: list[Job]) -> None:
        self._workflow = workflow
        self._names = {_key(job.spec.stage.rule, job.wildcards): job.spec.name for job in jobs}
        self._inputs: dict[str, NamedPaths] = {}
        self._outputs: dict[str, list[str]] = {}
        for job in jobs:
            rule = workflow.get_rule(job.spec.stage.rule)
            self._inputs[job.spec.name] = _declared_inputs(rule, job.wildcards)
            self._outputs[job.spec.name] = [apply_wildcards(p, job.wildcards) for p in rule.output]
        self._makers = {path: name for name, paths in self._outputs.items() for path in paths}
        self.parents = {name: self._makers_of(inputs) for name, inputs in self._inputs.items()}
        """For each job, those whose outputs it reads."""
        self._stale: set[str] = set()
        self._restoring: dict[str, list[str]] = {}

    def run_only(self, stale: list[str]) -> None:
        """Replace every rule's inputs. A stale job runs because its spec is issued again."""
        self._stale = set(stale)
        for rule in self._workflow.rules:
            declared = copy.copy(rule)
            rule._input, rule.dependencies = InputFiles(), {}
            rule.set_input(unpack(lambda wildcards, rule=declared: self._shown(rule, wildcards)))

    def _shown(self, rule: Rule, wildcards: Wildcards) -> NamedPaths:
        name = self._names.get(_key(rule.name, wildcards))
        inputs = self._inputs[name] if name else _declared_inputs(rule, dict(wildcards.items()))
        asked = self._workflow.dag_settings
        if asked.forceall or asked.forcerun or asked.forcetargets:  # Then a fresh job may run.
            return inputs
        if name and name not in self._stale:
            if self._restoring_beneath(name):
                return {}  # Snakemake ignores `ancient` on a file that is missing.
            return {key: ancient(paths) for key, paths in inputs.items()}
        # Fresh jobs hide those that restore their inputs, so whatever runs later asks for them.
        fresh = (maker for maker in self._makers_of(inputs) if maker not in self._stale)
        hidden = dict.fromkeys(job for maker in fresh for job in self._restoring_beneath(maker))
        return inputs | {"restored": [path for job in hidden for path in self._outputs[job]]}

    def _restoring_beneath(self, fresh: str) -> list[str]:
        """The nearest stale jobs that a fresh one rests on. They will write what they once did."""
        if fresh not in self._restoring:
            found: list[str] = []
            for parent in self.parents[fresh]:
                found += [parent] if parent in self._stale else self._restoring_beneath(parent)
            self._restoring[fresh] = list(dict.fromkeys(found))
        return self._restoring[fresh]

    def _makers_of(self, inputs: NamedPaths) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._makers.get, _paths(inputs)))))


def _key(rule: str, wildcards: Mapping[str, str]) -> tuple[str, frozenset[tuple[str, str]]]:
    return rule, frozenset(wildcards.items())


def _declared_inputs(rule: Rule, wildcards: dict[str, str]) -> NamedPaths:
    files, *_ = rule.expand_input(wildcards)
    inputs: NamedPaths = {
        name: str(value) if isinstance(value, str) else list(map(str, value))
        for name, value in files.items()
    }
    named = set(_paths(inputs))
    return inputs | {"unnamed": [path for path in map(str, files) if path not in named]}


def _paths(inputs: NamedPaths) -> Iterator[str]:
    for value in inputs.values():
        yield from [value] if isinstance(value, str) else value
