import pytest

from tests.speech.align.hmm.voices import Shard, utterances


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    return Shard(tmp_path_factory.mktemp("lessons"), utterances(20, seed=0))


@pytest.fixture(scope="session")
def tone_aligner(lessons):
    return lessons.train()
