import os
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from corpusmill.errors import UserError
from corpusmill.runtime.extras import require
from tests.corpora.writing import write
from tests.support import ROOT, run

LOCK = [
    line for line in (ROOT / "envs/requirements.txt").read_text().splitlines() if line[0] != "#"
]


def test_the_lock_satisfies_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    locked = {canonicalize_name(name): v for name, v in (line.split("==") for line in LOCK)}
    installed = (
        line
        for name in ("transcribe", "transcribe-cuda", "transducer", "training", "dev")
        for line in extras[name]
        if not line.startswith("corpusmill")
    )
    for line in (*project["dependencies"], *installed):
        requirement = Requirement(line)
        assert locked[canonicalize_name(requirement.name)] in requirement.specifier, line


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_a_conda_environment_has_the_locked_versions(name):
    *_, from_pip = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"]
    assert {line.replace("-gpu==", "==") for line in from_pip["pip"]} <= set(LOCK)
    assert any(line.startswith("onnxruntime-gpu==") for line in from_pip["pip"]) == (name == "cuda")


@pytest.mark.parametrize(("machine", "version"), [("x86_64", "15.1"), ("arm64", "13.6")])
def test_run_refuses_a_mac_that_the_pins_do_not_fit(tmp_path, machine, version):
    for name in ("run", "pyproject.toml", "envs/requirements.txt"):
        write(tmp_path / name, (ROOT / name).read_bytes())
    answers = {
        "uname": f"[ $1 = -s ] && echo Darwin || echo {machine}",
        "sw_vers": f"echo {version}",
    }
    for program, answer in answers.items():
        write(tmp_path / "bin" / program, f"#!/bin/sh\n{answer}\n").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    result = run("/bin/bash", tmp_path / "run", "snakemake", env=environment, check=False)
    assert f"This one has {machine} and macOS {version}." in result.stderr
    assert (result.returncode, (tmp_path / ".venv").exists()) == (1, False)


def test_a_missing_extra_is_installed_through_run_or_else_named(tmp_path, monkeypatch):
    monkeypatch.delenv("CORPUSMILL_RUN", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=r"corpusmill\[some\]"):
        require("some_module", "This", "some")
    script = write(tmp_path / "run", f'#!/bin/sh\ntouch "{tmp_path}/$2_module.py"\n')
    script.chmod(0o755)
    monkeypatch.setenv("CORPUSMILL_RUN", str(script))
    require("some_module", "This", "some")
    assert (tmp_path / "some_module.py").exists()
