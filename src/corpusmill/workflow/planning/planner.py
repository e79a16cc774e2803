"""How a stage's planner adds jobs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from corpusmill.config.root import Config
from corpusmill.hashing import digest
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.costs import NOTHING, PYTHON, Cost
from corpusmill.workflow.planning.jobs import RECORDS_KEY, Job, Stage, job_name
from corpusmill.workflow.planning.plan import Plan


@dataclass(frozen=True)
class Argument:
    """A value for a stage's function, and what stands for it in the job's identity."""

    value: Any
    """With `...`, the function is not given it."""
    identity: Any = None
    """None if it cannot change the result, as where a corpus happens to lie."""


class Planner:
    def __init__(self, config: Config, cache: ScanCache) -> None:
        self.config, self.cache = config, cache
        self.plan = Plan(config, [])
        self.notes = self.plan.notes

    def jobs_of(self, rule: str) -> list[Job]:
        return [job for job in self.plan.jobs if job.stage.rule == rule]

    def add(
        self,
        stage: Stage,
        wildcards: Mapping[str, object],
        arguments: Mapping[str, Any] | None = None,
        cost: Cost = NOTHING,
    ) -> None:
        """Plan a job. Its rule says what it takes from other jobs.

        It is stale when an argument changes, so pass only what matters, or an `Argument`.
        """
        given = {
            key: value if isinstance(value, Argument) else Argument(value, value)
            for key, value in (arguments or {}).items()
        }
        identity = {key: one.identity for key, one in given.items() if one.identity is not None}
        identity["code version"] = stage.version
        if stage.holds_paths:
            identity["output_dir"] = self.config.output_dir
        values = {key: one.value for key, one in given.items() if one.value is not ...}
        plain = to_jsonable_python([values, identity])
        named = {key: str(value) for key, value in wildcards.items()}
        job = Job(job_name(stage.rule, named), stage, named, plain[0], plain[1], PYTHON + cost)
        self.plan.jobs.append(job)

    def records(self, records: object, identity: object = None) -> Argument:
        """Bulky records or their JSON, stored once however many jobs take them.

        A dry-run names the records that changed, by their `id` or `path`.
        """

        def stored(value: object) -> dict[str, list[str]]:
            content = as_json(value)
            return self.later(digest(content), lambda: content)

        value = stored(records)
        return Argument(value, value if identity is None else stored(identity))

    def later(self, name: str, make: Callable[[], bytes]) -> dict[str, list[str]]:
        """Stands for the records with this digest, which are made only if they are needed."""
        self.plan.records[name] = make
        return {RECORDS_KEY: [name]}

    def content(self, value: object, files: Iterable[Path]) -> Argument:
        """A value that leads to files, such as a model's folder. Only their content counts."""
        return Argument(value, {"content": [*map(self.cache.content_digest, files)]})


def joined(arguments: Iterable[Argument]) -> Argument:
    """Several `records` as one list or one mapping."""
    names = [name for one in arguments for name in one.value[RECORDS_KEY]]
    return Argument({RECORDS_KEY: names}, {RECORDS_KEY: names})


def as_json(records: object) -> bytes:
    return records if isinstance(records, bytes) else to_json(records)


def without_path(records: object, root: Path) -> bytes:
    """JSON with `.` in place of a folder or file, so that its digest outlasts a move."""
    return as_json(records).replace(to_json(root).strip(b'"'), b".")
