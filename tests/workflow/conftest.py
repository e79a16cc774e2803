import copy
import shutil

import pytest

from tests.support import Project
from tests.workflow.corpus import small_project

TARGETS = ["features", "tokenizers", "words", "egs", "splice", "vocab", "mlm"]


@pytest.fixture(scope="session")
def saved_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "my project"
    project = small_project(folder, shard_size=5)
    project.settings["targets"] = TARGETS
    assert project.build()["extract_features"] == 2
    return project, shutil.copytree(folder, folder.with_name("copy"))


@pytest.fixture
def finished(saved_build):
    """A build of two shards of speech and some text, restored for each test."""
    original, saved = saved_build
    shutil.rmtree(original.folder, ignore_errors=True)
    shutil.copytree(saved, original.folder)
    return Project(original.folder, copy.deepcopy(original.settings))
