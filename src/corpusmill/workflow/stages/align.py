"""Planning the HMM's training and first alignment."""

from corpusmill.workflow.planner import Planner


def add_jobs(planner: Planner) -> None:
    pass
