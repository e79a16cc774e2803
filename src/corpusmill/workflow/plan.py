"""The plan of a build: every job that the config allows."""

from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.files import read_json
from corpusmill.report import plan as report
from corpusmill.speech.align.hmm import plan as align
from corpusmill.speech.align.pretrained import plan as seeds
from corpusmill.speech.align.realignment import plan as rounds
from corpusmill.speech.egs import plan as egs
from corpusmill.speech.export import plan as words
from corpusmill.speech.features import plan as features
from corpusmill.speech.splice import plan as splice
from corpusmill.text.mlm import plan as mlm
from corpusmill.text.morphology import plan as analysis
from corpusmill.text.probe import plan as probe
from corpusmill.text.vocab import plan as vocab
from corpusmill.tokenizers import plan as tokenizers
from corpusmill.workflow.jobs import Job, load_jobs
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planner import Planner
from corpusmill.workflow.summary import describe_plan

# In the order of the build, because a planner may ask what the earlier ones planned.
_SPEECH_STAGES = (features, seeds, align, rounds, words, egs, splice)
_TEXT_STAGES = (analysis, vocab, mlm, probe)


@dataclass(frozen=True)
class Plan:
    config: Config
    jobs: list[Job]
    notes: list[str] = field(default_factory=list)
    records: dict[str, bytes] = field(default_factory=dict)
    """The bulky arguments of jobs, by digest."""

    @property
    def layout(self) -> Layout:
        return Layout(self.config.output_dir)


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
    notes = describe_plan(planner) + planner.notes
    return Plan(config, planner.jobs, notes, planner.stored_records)


def load_plan(output_dir: Path) -> Plan:
    """The plan of the build that is running there."""
    layout = Layout(output_dir)
    return Plan(Config.model_validate(read_json(layout.build)["config"]), load_jobs(layout.plan))
