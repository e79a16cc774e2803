"""A job: one call of a stage's function, described in full before anything runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from corpusmill.workflow.planning.costs import Cost

RECORDS_KEY = "$records"
"""Marks a list or a mapping that is stored in files of its own, each named by its digest."""


@dataclass(frozen=True)
class Stage:
    rule: str
    """The Snakemake rule that runs it."""
    function: str
    """`module:function`, imported only inside the job."""
    version: int
    """Raise it whenever the same inputs would give other outputs."""
    target: str
    """The first target that needs it, under which its time and disk use are counted."""
    holds_paths: bool = False
    """Its outputs point into `output_dir`, so it runs again when that folder moves."""
    runs_network: bool = False
    """It may ask for a GPU, and its function takes a `device`."""
    prepare: str | None = None
    """`module:function`, which the build itself calls before any job starts. It gets those of a
    job's arguments, or `with_gpus`, that it names, and is called once for jobs that agree."""


@dataclass
class Job:
    name: str
    """The rule and the wildcards' values, with slashes between."""
    stage: Stage
    wildcards: dict[str, str]
    arguments: dict[str, Any]
    identity: dict[str, Any]
    """What decides its result, apart from other jobs' outputs. It is stale when this changes."""
    cost: Cost
    withheld: str = ""
    """If it lists what to train on, a digest of what must stay out. A stale list that was made
    under another digest is removed by any build."""
    inputs: dict[str, list[str]] = field(default_factory=dict)
    """Absolute paths, by name. These last three fields come from its rule."""
    outputs: dict[str, str] = field(default_factory=dict)
    """Paths relative to `output_dir`, by name."""
    after: dict[str, list[str]] = field(default_factory=dict)
    """The outputs that it reads, by the job that writes them."""


@dataclass(frozen=True)
class Outcome:
    """What a stage's function may return, for its receipt."""

    tally: str = ""
    """A line for the end of the build."""
    news: str = ""
    """One that only the build in which the job ran shows."""
    retry: str = ""
    """Why the next build should run the job again, if the machine kept it from doing it all."""


def prepare_for(jobs: Iterable[Job], with_gpus: bool) -> None:
    calls = {}
    for job in jobs:
        if job.stage.prepare:
            function = resolve_name(job.stage.prepare)
            offered = job.arguments | {"with_gpus": with_gpus}
            named = {k: v for k, v in offered.items() if k in signature(function).parameters}
            calls[function, repr(named)] = partial(function, **named)
    for call in calls.values():
        call()


def job_name(rule: str, wildcards: dict[str, str]) -> str:
    return "/".join([rule, *wildcards.values()])
