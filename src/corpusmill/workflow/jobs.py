"""A job: one call of a stage's function, described in full before anything runs."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.files import write_bytes
from corpusmill.hashing import digest
from corpusmill.workflow.layout import Layout

RECORDS_KEY = "$records"
"""Marks an argument that is stored in a file of its own, named by its digest."""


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
    repeatable: bool = True
    """False if it trains or may use a GPU, since another machine then gives another result."""


@dataclass(frozen=True)
class Cost:
    """Estimates from the size of a job's input. They never cause a rebuild."""

    mem_mb: float = 500
    seconds: float = 10
    disk_mb: float = 0


@dataclass(frozen=True)
class Spec:
    """All that decides a job's result."""

    name: str
    stage: Stage
    output_dir: Path
    arguments: dict[str, Any]
    sources: list[str]
    """Digests of what the job reads that no argument holds, such as a model's content."""
    after: dict[str, str] = field(default_factory=dict)
    """The digest of each job whose outputs it reads."""
    take: str = ""
    """Tells apart the runs of a stage that is not repeatable, so that what follows reruns too."""

    @cached_property
    def json(self) -> bytes:
        return to_json(self, indent=1)

    @cached_property
    def digest(self) -> str:
        return digest(self.json)


@dataclass(frozen=True)
class Job:
    spec: Spec
    wildcards: dict[str, str]
    cost: Cost
    stale: bool = True


def save_jobs(path: Path, jobs: list[Job]) -> None:
    write_bytes(path, to_json(jobs, indent=1))


def load_jobs(path: Path) -> list[Job]:
    return TypeAdapter(list[Job]).validate_json(path.read_bytes())


def issue_specs(jobs: list[Job]) -> None:
    """Write the spec of each stale job. Snakemake then reruns it, as its input is new."""
    for spec in (job.spec for job in jobs if job.stale):
        write_bytes(Layout(spec.output_dir).spec(spec.name), spec.json)


def is_issued(spec: Spec) -> bool:
    """Whether this is the latest spec to have been issued for its job."""
    file = Layout(spec.output_dir).spec(spec.name)
    return file.exists() and file.read_bytes() == spec.json
