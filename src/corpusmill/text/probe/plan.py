"""Planning the probe."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.text.morphology.plan import given_analyzer
from corpusmill.text.vocab.plan import vocabulary_cost
from corpusmill.workflow.planning.costs import TORCH, Cost
from corpusmill.workflow.planning.jobs import Stage

TRAIN = Stage("train_probe", f"{__package__}.train:train_probe", 1, "probe", runs_network=True)
FILL = Stage("fill_masks", f"{__package__}.fill:fill_masks", 1, "probe")

_MOST_STEPS_BY_DEFAULT = 1000
_MODEL = TORCH + Cost(disk_mb=10)
_PER_STEP = Cost(seconds=0.15)


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.text.probe
    cost = _MODEL + _PER_STEP * (settings.steps or _MOST_STEPS_BY_DEFAULT)
    planner.add(TRAIN, {}, {"steps": settings.steps, "seed": planner.config.seed}, cost)
    if settings.sentence:
        arguments = {"sentence": settings.sentence, **given_analyzer(planner)}
        planner.add(FILL, {}, arguments, TORCH + vocabulary_cost(planner))
