"""Planning the probe."""

from corpusmill.text.morphology.plan import given_analyzer
from corpusmill.text.vocab.plan import vocabulary_mem_mb
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

TRAIN = Stage(
    "train_probe", "corpusmill.text.probe.train:train_probe", 1, "probe", repeatable=False
)
FILL = Stage("fill_masks", "corpusmill.text.probe.fill:fill_masks", 1, "probe")


def add_jobs(planner: Planner) -> None:
    settings = planner.config.text.probe
    planner.add(
        TRAIN,
        {},
        {"steps": settings.steps, "seed": planner.config.seed},
        cost=Cost(mem_mb=2500, seconds=15 + 0.15 * (settings.steps or 1000), disk_mb=10),
    )
    if settings.sentence:
        analyzer, sources = given_analyzer(planner)
        planner.add(
            FILL,
            {},
            {"sentence": settings.sentence, **analyzer},
            sources=sources,
            cost=Cost(mem_mb=700 + vocabulary_mem_mb(planner)),
        )
