"""Planning word timings and aligned cuts."""

from corpusmill.workflow.planner import Planner


def add_jobs(planner: Planner) -> None:
    pass
