"""A job: one call of a stage's function, described in full before anything runs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from corpusmill.hashing import digest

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


@dataclass(frozen=True)
class Cost:
    """Estimates from the size of a job's input. They never cause a rebuild."""

    mem_mb: float = 500
    seconds: float = 10
    disk_mb: float = 0


@dataclass(frozen=True)
class Spec:
    """All that decides a job's result, other than the outputs of earlier jobs."""

    name: str
    stage: Stage
    output_dir: Path
    arguments: dict[str, Any]
    sources: list[str]
    """Digests of what the job reads that no argument holds, such as a model's content."""

    def to_json(self) -> bytes:
        return to_json(self, indent=1)

    @property
    def digest(self) -> str:
        return digest(self.to_json())


@dataclass(frozen=True)
class Job:
    spec: Spec
    wildcards: dict[str, str] = field(default_factory=dict)
    cost: Cost = Cost()
