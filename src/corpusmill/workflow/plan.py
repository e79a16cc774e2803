"""The plan of a build: every job that the config allows, and which of them are stale."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.workflow.jobs import Job
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planner import Planner
from corpusmill.workflow.receipts import is_fresh
from corpusmill.workflow.stages import (
    align,
    analysis,
    egs,
    features,
    mlm,
    probe,
    report,
    rounds,
    seeds,
    splice,
    tokenizers,
    vocab,
    words,
)

# In the order of the build, because a planner may ask what the earlier ones planned.
_SPEECH_STAGES = (features, seeds, align, rounds, words, egs, splice)
_TEXT_STAGES = (analysis, vocab, mlm, probe)


@dataclass(frozen=True)
class Plan:
    config: Config
    jobs: list[Job]
    stale: list[str]
    """The jobs that must run again whatever happens to their inputs."""
    notes: list[str]
    records: Annotated[dict[str, bytes], Field(exclude=True)] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return Layout(self.config.output_dir)

    def to_json(self) -> bytes:
        return TypeAdapter(Plan).dump_json(self, exclude_unset=False, indent=1)


def make_plan(config: Config, cache: ScanCache) -> Plan:
    """Scan the corpora and plan every job. Nothing is written to `output_dir`."""
    planner = Planner(config, cache)
    stages = [
        *(_SPEECH_STAGES if config.speech.corpora else ()),
        *(_TEXT_STAGES if config.text.corpora else ()),
        tokenizers,
        report,
    ]
    for stage in stages:
        stage.add_jobs(planner)
    cache.save()
    stale = [job.spec.name for job in planner.jobs if not is_fresh(job.spec)]
    return Plan(config, planner.jobs, stale, planner.notes, planner.stored_records)


def load_plan(path: Path) -> Plan:
    """The plan that the running build saved, for a job on another machine."""
    return TypeAdapter(Plan).validate_json(path.read_bytes())
