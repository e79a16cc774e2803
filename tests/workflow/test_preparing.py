"""What a build does for its jobs before any starts."""

from corpusmill.workflow.planning.costs import NOTHING
from corpusmill.workflow.planning.jobs import Job, Stage, prepare_for

fetched = []


def fetch(model, language="any"):
    fetched.append((model, language))


def test_a_model_is_fetched_once_for_all_the_jobs_that_use_it():
    stage = Stage("rule", "module:function", 1, "words", prepare=f"{__name__}:fetch")
    arguments = [{"model": "a", "clips": [n]} for n in range(3)] + [
        {"model": "a", "language": "sw"}
    ]
    prepare_for([Job("name", stage, {}, own, {}, NOTHING) for own in arguments], False)
    assert fetched == [("a", "any"), ("a", "sw")]
