"""The plan of a build: every job that the config allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.corrections.gather import Corrections
from corpusmill.corpora.speech.splits import Carving
from corpusmill.files import read_json
from corpusmill.stages import STAGES, TARGETS
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.messages.opening import describe_corpora
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.planner import Planner


@dataclass(frozen=True)
class Plan:
    config: Config
    jobs: list[Job]
    notes: list[str] = field(default_factory=list)
    records: Mapping[str, bytes] = field(default_factory=dict)
    """The bulky arguments of jobs, by digest."""
    carving: Carving | None = None
    corrections: Corrections = field(default_factory=Corrections)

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


def make_plan(config: Config, cache: ScanCache) -> Plan:
    """Scan the corpora and plan every job. Nothing is written to `output_dir`."""
    planner = Planner(config, cache)
    corpora = {"audio": planner.audio_scans, "speech": planner.scans, "text": planner.text_shards}
    for module, needed in STAGES.items():
        if needed is None or corpora[needed]:
            import_module(module).add_jobs(planner)
    notes = describe_corpora(planner) + planner.notes
    return Plan(
        config, planner.jobs, notes, planner.stored_records, planner.carving, planner.corrections
    )


def load_plan(output_dir: Path) -> Plan:
    """The plan of the latest build there."""
    layout = Layout(output_dir)
    jobs = TypeAdapter(list[Job]).validate_json(layout.plan.read_bytes())
    return Plan(Config.model_validate(read_json(layout.build)["config"]), jobs)
