"""`--sdm conda`, with the real conda and the real files' variables, but no packages to download."""

import os
import shutil
import sys

import pytest
import yaml

from tests.corpora.writing import write
from tests.support import BIN, ROOT, run
from tests.workflow.corpus import small_project

CONDA = ROOT / os.environ.get("CORPUSMILL_CONDA_BASE", ".peers/conda")

# The environment's Python notes its name, and then runs the tests' own, or for the GPU nothing.
STAND_IN = """#!/bin/bash
mkdir -p "$CONDA_PREFIX/bin" && cd "$CONDA_PREFIX/bin"
printf '#!/bin/sh\\necho "{name} $4" >> "{used}"\\nexec {python} "$@"\\n' > python
chmod +x python
"""


def test_jobs_run_in_their_environment_though_base_is_active(tmp_path):
    if not (CONDA / "bin/conda").exists():
        reason = f"no conda at {CONDA}; set CORPUSMILL_CONDA_BASE"
        pytest.fail(reason) if "CORPUSMILL_CONDA_BASE" in os.environ else pytest.skip(reason)
    project, used = small_project(tmp_path, text=False), tmp_path / "used"
    project.settings["speech"]["align"] = {"method": "ctc", "model": "model"}
    write(tmp_path / "model/config.json", "{}")
    project.save()
    shutil.copy(ROOT / "Snakefile", tmp_path)
    shutil.copytree(ROOT / "rules", tmp_path / "rules")
    (tmp_path / "envs").mkdir()
    for name, python in (("cpu", f'"{sys.executable}"'), ("cuda", "false")):
        real = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())
        (tmp_path / f"envs/{name}.yaml").write_text(yaml.safe_dump(real | {"dependencies": []}))
        script = STAND_IN.format(name=name, used=used, python=python)
        (tmp_path / f"envs/{name}.post-deploy.sh").write_text(script)

    options = ["--sdm", "conda", "-c2", "--resources", "gpu=1", "--keep-going"]
    targets = ["--configfile", project.config, "--until", "extract_features", "seed_words"]
    in_base = ["-c", 'source "$0"/bin/activate base && exec "$@"', CONDA, BIN / "snakemake"]
    run("/bin/bash", *in_base, *options, *targets, cwd=tmp_path, check=False)

    jobs = (line.split("/specs/") for line in used.read_text().splitlines())
    assert {(before.split()[0], job.partition("/")[0]) for before, job in jobs} == {
        ("cpu", "extract_features"),
        ("cpu", "resolve_transcripts"),
        ("cuda", "seed_words"),
    }
    assert len(list(project.results.glob("speech/talk/shards/*/features/feats.ark"))) == 1
