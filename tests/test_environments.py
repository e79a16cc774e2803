import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

LOCK = [
    line for line in (ROOT / "envs/requirements.txt").read_text().splitlines() if line[0] != "#"
]


def test_the_lock_satisfies_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    locked = {canonicalize_name(name): v for name, v in (line.split("==") for line in LOCK)}
    installed = (
        line for name in ("ctc", "transcribe", "transducer", "dev") for line in extras[name]
    )
    for line in (*project["dependencies"], *installed):
        requirement = Requirement(line)
        assert locked[canonicalize_name(requirement.name)] in requirement.specifier, line


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_a_conda_environment_has_the_locked_versions(name):
    *_, from_pip = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"]
    assert {line.replace("-gpu==", "==") for line in from_pip["pip"]} <= set(LOCK)
    assert any(line.startswith("onnxruntime-gpu==") for line in from_pip["pip"]) == (name == "cuda")
