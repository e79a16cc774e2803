"""Planning the probe."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.text.morphology.plan import given_analyzer
from corpusmill.text.vocab.plan import vocabulary_cost
from corpusmill.workflow.planning.costs import TORCH, Cost
from corpusmill.workflow.planning.jobs import Stage

TRAIN = Stage("train_probe", f"{__package__}.train:train_probe", 2, "probe", runs_network=True)
FILL = Stage("fill_masks", f"{__package__}.fill:fill_masks", 1, "probe")
COMPARE = Stage(
    "compare_with_subwords",
    f"{__package__}.comparison:compare_with_subwords",
    1,
    "probe",
    runs_network=True,
)

_MOST_STEPS_BY_DEFAULT = 1000
_MODEL = TORCH + Cost(disk_mb=10)
_PER_STEP = Cost(seconds=0.15)


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.text.probe
    cost = _MODEL + _PER_STEP * (settings.steps or _MOST_STEPS_BY_DEFAULT)
    training, analyzer = (
        {"steps": settings.steps, "seed": planner.config.seed},
        given_analyzer(planner),
    )
    saved = {"model": analyzer["model"]} if "model" in analyzer else {}
    planner.add(TRAIN, {}, training | saved, cost)
    if settings.subwords:
        planner.add(COMPARE, {}, training | analyzer, cost * 2 + vocabulary_cost(planner))
    if settings.sentence:
        arguments = {"sentence": settings.sentence, **({} if saved else analyzer)}
        planner.add(FILL, {}, arguments, TORCH + vocabulary_cost(planner))
