"""Local jobs are forked from one process, unless they would import other libraries."""

import json
import os
import signal
import subprocess
import sys

import pytest

from corpusmill.workflow.running.handover import ADDRESS_VARIABLE
from tests.support import Project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

BUILD = """
import os, sys
from corpusmill.workflow.running.fork_server import offer_server
offer_server(is_local=True)
print(os.environ[sys.argv[1]], flush=True)
sys.stdin.read()
"""
STAGE = """
import os, time
from pathlib import Path

def tell(output: Path):
    print(os.getpid(), os.getcwd(), os.environ["WORD"], flush=True)
    time.sleep(float(os.environ["WAIT"]))
    output.write_text("told")
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts a job that says where it runs, beside one server."""
    folder = tmp_path_factory.mktemp("forks")
    (folder / "page.txt").write_text("Some words.")
    (folder / "telling.py").write_text(STAGE)
    project = Project(folder, {"text": {"corpora": {"page": {"path": "page.txt"}}}})
    project.build("--until", "sample_text")
    (spec,) = project.results.glob("provenance/specs/sample_text/**/*.json")
    changes = {"function": "telling:tell", "arguments": {}, "inputs": {}}
    spec.write_text(json.dumps(json.loads(spec.read_text()) | changes))
    path = os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE) | {"text": True}
    environment = os.environ | {"PYTHONPATH": path}
    command = [sys.executable, "-c", BUILD, ADDRESS_VARIABLE]
    with subprocess.Popen(command, env=environment, **pipes) as build:
        environment |= {ADDRESS_VARIABLE: build.stdout.readline().strip(), "WORD": "mine"}
        job = [sys.executable, "-P", "-m", "corpusmill", "job", spec, "--threads", "1"]
        yield lambda cwd, wait=0, **more: subprocess.Popen(
            job, cwd=cwd, env=environment | {"WAIT": str(wait)} | more, **pipes
        )


def test_a_forked_job_has_its_callers_folder_environment_and_output(start, tmp_path):
    caller = start(tmp_path)
    pid, folder, word = caller.communicate()[0].split()
    assert (caller.returncode, folder, word) == (0, str(tmp_path), "mine")
    assert int(pid) != caller.pid


def test_a_job_with_other_libraries_runs_by_itself(start, tmp_path):
    caller = start(tmp_path, LD_LIBRARY_PATH=str(tmp_path))
    assert int(caller.communicate()[0].split()[0]) == caller.pid
    assert caller.returncode == 0


def test_a_killed_job_fails_its_caller(start, tmp_path):
    with start(tmp_path, wait=600) as caller:
        os.kill(int(caller.stdout.readline().split()[0]), signal.SIGKILL)
    assert caller.returncode == 1


def test_a_killed_caller_takes_its_job_along(start, tmp_path):
    with start(tmp_path, wait=600) as caller:
        assert int(caller.stdout.readline().split()[0]) != caller.pid
        caller.kill()
        assert caller.stdout.read() == ""  # It ends only when the job has closed it too.
