"""The plan of a build: every job that the config allows."""

import atexit
import gc
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.config.root import Config
from corpusmill.files import read_json
from corpusmill.stages import TARGETS
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.jobs import Job

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@dataclass(frozen=True)
class Plan:
    config: Config
    jobs: list[Job]
    notes: list[str] = field(default_factory=list)
    """Lines for the summary that opens a build."""
    warnings: list[str] = field(default_factory=list)
    """Those that are repeated at its end."""
    records: dict[str, Callable[[], bytes]] = field(default_factory=dict, compare=False)
    """What makes each bulky argument, by its digest."""
    files: dict[Path, bytes] = field(default_factory=dict)
    """What the build must write before its first job, for later builds to plan by."""
    adopted: dict[Path, str] = field(default_factory=dict)
    """The digest of each output that the user has edited, which later builds read from a copy."""
    copies: dict[Path, Path] = field(default_factory=dict)
    """Where those of the copies belong that are still to be made."""

    @property
    def layout(self) -> Layout:
        return Layout(self.config.output_dir)

    @property
    def possible_targets(self) -> list[str]:
        planned = {job.stage.target for job in self.jobs}
        return [target for target in TARGETS if target in planned]

    @property
    def default_targets(self) -> list[str]:
        """Those of the config, or else all that its corpora allow."""
        usual = [target for target in self.possible_targets if TARGETS[target].by_default]
        return list(self.config.targets or usual)


MakePlan = Callable[[Config, ScanCache], Plan]


def plan_with_cache(make_plan: MakePlan, config: Config, folder: Path) -> Plan:
    """With the cache that `folder` keeps, unless it is damaged or its disk is full."""
    file = folder / "scan.sqlite"
    folder.mkdir(parents=True, exist_ok=True)
    gc.disable()  # A scan makes millions of objects and no cycles, so collecting is in vain.
    try:
        with suppress(sqlite3.Error):
            plan = make_plan(config, cache := ScanCache(file))
            cache.save()
            return plan
        file.unlink(missing_ok=True)
        return make_plan(config, ScanCache())
    finally:
        gc.freeze()  # Or collections would walk through the plan and Snakemake's many jobs.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        atexit.register(gc.freeze)


def load_plan(output_dir: Path) -> Plan:
    """The plan of the latest build there."""
    layout = Layout(output_dir)
    jobs = TypeAdapter(list[Job]).validate_json(layout.plan.read_bytes())
    return Plan(Config.model_validate(read_json(layout.build)["config"]), jobs)
