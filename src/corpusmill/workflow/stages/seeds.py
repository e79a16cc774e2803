"""Planning the methods that seed the HMM."""

from corpusmill.workflow.planner import Planner


def add_jobs(planner: Planner) -> None:
    pass
