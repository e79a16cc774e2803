import os
import re
import shutil

import pytest

from tests.support import BIN
from tests.workflow.cluster import PROGRAMS, one_node_cluster
from tests.workflow.corpus import contents, small_project

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)),
        reason=f"needs root and {', '.join(PROGRAMS)}",
    ),
]
# Each job costs seconds there, and the rest are of kinds that these show.
TARGET = ["words", "--until", "realign"]
# This cluster keeps no accounts, and its jobs take seconds.
QUICK = [
    *("--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1"),
    *("--seconds-between-status-checks", "1"),
]


def test_a_cluster_gives_the_local_results_and_only_network_rules_ask_for_a_gpu(tmp_path):
    project = small_project(tmp_path, text=False, rounds=1)
    project.settings["compute"] = {
        "account": "speech-lab",
        "cpu_partition": "plain",
        "gpu_partition": "accelerated",
        "gpu_model": "pretend",
    }
    project.build(*TARGET)
    local = contents(project.results)
    shutil.rmtree(project.results)

    with one_node_cluster() as cluster:
        build = [BIN / "corpusmill", "build", project.config, *TARGET, "--profile", "slurm", *QUICK]
        result = cluster.run("timeout", "--kill-after=10", "900", *build, cwd=tmp_path)
        jobs = cluster.jobs()

    assert result.returncode == 0, result.stderr
    assert contents(project.results) == local
    requests = {
        re.match(r"rule_(.+?)(_wildcards|$)", job["Comment"])[1]: (
            job["Partition"],
            job.get("TresPerJob"),
        )
        for job in jobs
    }
    on_gpu = {rule for rule, request in requests.items() if request != ("plain", None)}
    assert on_gpu == {"train_network", "realign"}
    assert {requests[rule] for rule in on_gpu} == {("accelerated", "gres:gpu:pretend:1")}
    assert {"extract_features", "train_aligner", "align"} < set(requests)
    assert {job["Account"] for job in jobs} == {"speech-lab"}
