"""Planning the probe."""

from corpusmill.workflow.planner import Planner


def add_jobs(planner: Planner) -> None:
    pass
