import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import KALDI, ROOT, SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.pop("CORPUSMILL_RUN", None)  # No test may install an extra.


def pytest_collection_modifyitems(items):
    """The files that build for real go first, so that no worker is left with one at the end."""
    slow = ("test_install.py", "test_manual.py", "workflow")
    items.sort(key=lambda item: item.path.relative_to(ROOT).parts[1] not in slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no GPU")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real corpora (data/) and reference programs (reference/)."""
    if not SHARED.is_dir():
        pytest.skip(f"no test corpora at {SHARED}; set CORPUSMILL_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def kaldi() -> Path:
    """The folder of Kaldi's programs."""
    if not (KALDI / "nnet-get-egs").exists():
        reason = f"no Kaldi at {KALDI}; set CORPUSMILL_KALDI"
        pytest.fail(reason) if os.environ.get("CORPUSMILL_KALDI") else pytest.skip(reason)
    return KALDI
