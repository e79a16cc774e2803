"""Reading the jobs' dependencies from the rules, and making Snakemake run only the stale jobs.

Left to itself, Snakemake would also run whatever is older than an input, or follows a job that
runs. So each job is shown the inputs that lead Snakemake to the plan's conclusion.
"""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from snakemake.io import ancient, apply_wildcards, unpack
from snakemake.iocontainers import InputFiles

from corpusmill.workflow.jobs import Job
from corpusmill.workflow.wiring import Rule, Wildcards

Inputs = dict[str, Any]
"""A path or a list of paths for each name."""


class Graph:
    def __init__(self, rules: Iterable[Rule], jobs: list[Job]) -> None:
        self._rules = {rule.name: rule for rule in rules}
        self._names = {_key(job.spec.stage.rule, job.wildcards): job.spec.name for job in jobs}
        self._inputs: dict[str, Inputs] = {}
        self._outputs: dict[str, list[str]] = {}
        for job in jobs:
            rule = self._rules[job.spec.stage.rule]
            self._inputs[job.spec.name] = _declared_inputs(rule, job.wildcards)
            self._outputs[job.spec.name] = [apply_wildcards(p, job.wildcards) for p in rule.output]
        self._makers = {path: name for name, paths in self._outputs.items() for path in paths}
        self.parents = {name: self._makers_of(inputs) for name, inputs in self._inputs.items()}
        """For each job, those whose outputs it reads."""
        self._beneath: dict[str, list[str]] = {}

    def run_only(self, stale: Iterable[str], unless: Callable[[], bool]) -> None:
        """Replace every rule's inputs. A stale job runs because its spec is issued again."""
        self._stale, self._is_overruled = set(stale), unless
        for rule in self._rules.values():
            declared = copy.copy(rule)
            rule._input, rule.dependencies = InputFiles(), {}
            rule.set_input(unpack(lambda wildcards, rule=declared: self._shown(rule, wildcards)))

    def _shown(self, rule: Rule, wildcards: Wildcards) -> Inputs:
        name = self._names.get(_key(rule.name, wildcards))
        inputs = self._inputs[name] if name else _declared_inputs(rule, dict(wildcards.items()))
        if self._is_overruled():
            return inputs
        if name and name not in self._stale:
            # While an input is being restored, only having none keeps a job from running.
            return {} if self._stale_beneath(name) else {k: ancient(v) for k, v in inputs.items()}
        # That hides the jobs that restore, so whatever runs later asks for them itself.
        fresh = (maker for maker in self._makers_of(inputs) if maker not in self._stale)
        hidden = dict.fromkeys(job for maker in fresh for job in self._stale_beneath(maker))
        return inputs | {"restored": [path for job in hidden for path in self._outputs[job]]}

    def _stale_beneath(self, name: str) -> list[str]:
        """The nearest stale jobs that a fresh one rests on."""
        if name not in self._beneath:
            found = (
                [p] if p in self._stale else self._stale_beneath(p) for p in self.parents[name]
            )
            self._beneath[name] = list(dict.fromkeys(job for jobs in found for job in jobs))
        return self._beneath[name]

    def _makers_of(self, inputs: Inputs) -> list[str]:
        lists = ([value] if isinstance(value, str) else value for value in inputs.values())
        makers = (self._makers.get(path) for paths in lists for path in paths)
        return list(dict.fromkeys(filter(None, makers)))


def _key(rule: str, wildcards: Mapping[str, str]) -> tuple[str, frozenset[tuple[str, str]]]:
    return rule, frozenset(wildcards.items())


def _declared_inputs(rule: Rule, wildcards: dict[str, str]) -> Inputs:
    files = rule.expand_input(wildcards)[0]
    inputs = {k: str(v) if isinstance(v, str) else list(map(str, v)) for k, v in files.items()}
    named = {path for v in inputs.values() for path in ([v] if isinstance(v, str) else v)}
    return inputs | {"unnamed": [path for path in map(str, files) if path not in named]}
