"""What a build says and asks for before any job runs."""

import os
import re
import sys
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.corpora.speech.parts import Listed, draw_of
from corpusmill.corpora.speech.shards import cut_shards
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.running.gpus import own_gpu
from corpusmill.workflow.snakemake.resources import Requests
from tests.support import ROOT, Project, run
from tests.workflow.corpus import small_project


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    program = tmp_path / "bin" / "nvidia-smi"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'GPU 0: Pretend'\necho 'GPU 1: Pretend'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # So that it is restored afterwards.
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")


def resources_by_rule(result) -> dict[str, str]:
    jobs = re.findall(r"Job \d+: (\w+)\S* \((threads: .*)\)", result.stdout)
    return dict(jobs)


def test_a_dry_run_describes_the_build_and_writes_nothing(tmp_path):
    project = small_project(tmp_path, rounds=1)
    project.settings["device"] = "cuda"
    project.settings["compute"] = {"gpu_partition": "usual"}
    result = project.snakemake("-n", "all", "probe", "--set-resources=realign:slurm_partition=big")
    assert not project.results.exists()
    assert re.search(r"Speech corpus talk: 8 utterances, [\d.]+ s, 2 speakers", result.stderr)
    assert re.search(r"Estimated disk use: features [\d.]+ kB, .*splice [\d.]+ MB", result.stderr)
    resources = resources_by_rule(result)
    assert all("mem_mb=" in asked and "runtime=" in asked for asked in resources.values())
    on_gpu = {rule for rule, asked in resources.items() if "gpu=1" in asked}
    assert on_gpu == {"train_network", "realign", "train_probe"}
    assert "slurm_partition=usual" in resources["train_network"]
    assert "slurm_partition=big" in resources["realign"]


@pytest.mark.parametrize(
    ("asked", "counted"),
    [
        (["all"], {"features", "tokenizers", "words", "egs", "splice", "report"}),
        (["features"], {"features"}),
        (["recogniser"], {"features", "tokenizers", "words", "recogniser"}),
    ],
)
def test_the_estimate_of_disk_use_is_of_the_jobs_that_will_run(tmp_path, asked, counted):
    project = small_project(tmp_path, text=False)
    project.plan(*asked)
    [estimate] = re.findall(r"Estimated disk use: (.*)", project.explanation)
    assert {part.split()[0] for part in estimate.split(", ")} == counted


def test_cuda_without_a_gpu_stops_before_any_job(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project = small_project(tmp_path, text=False, rounds=1)
    project.settings["device"] = "cuda"
    result = project.snakemake(check=False)
    assert result.returncode != 0
    assert "`device` is cuda, but this machine has no GPU" in result.stderr
    assert not project.results.exists()


def test_local_gpus_are_counted(tmp_path, two_gpus):
    project = small_project(tmp_path, text=False, rounds=1)
    assert "gpu=1" in resources_by_rule(project.snakemake("-n", "words"))["realign"]


def test_each_local_job_gets_a_gpu_of_its_own(tmp_path, two_gpus):
    taken = []
    with own_gpu(tmp_path):
        taken.append(os.environ.pop("CUDA_VISIBLE_DEVICES"))
        with own_gpu(tmp_path):
            taken.append(os.environ.pop("CUDA_VISIBLE_DEVICES"))
    with own_gpu(tmp_path):
        taken.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert taken == ["0", "1", "0"]


def test_jobs_take_turns_within_a_slurm_allocation_but_not_across_two(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setattr("time.sleep", Mock(side_effect=InterruptedError))
    with own_gpu(tmp_path):
        with pytest.raises(InterruptedError), own_gpu(tmp_path):
            pass
        monkeypatch.setenv("SLURM_JOB_ID", "8")
        with own_gpu(tmp_path):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


def test_a_target_that_the_corpora_cannot_give_is_an_error(tmp_path):
    with pytest.raises(SystemExit, match="cannot give `mlm`"):
        small_project(tmp_path, text=False).plan("mlm")


def test_a_corpus_that_the_build_would_overwrite_is_refused(tmp_path):
    project = small_project(tmp_path, text=False)
    inside = project.results / "speech/talk/textgrids"
    inside.parent.mkdir(parents=True)
    (tmp_path / "audio").rename(inside)
    project.settings["speech"]["corpora"]["talk"]["path"] = str(inside)
    with pytest.raises(SystemExit, match=f"The config reads {inside}, which this build would"):
        project.build("words")
    assert len(list(inside.rglob("*.opus"))) == 8


def test_a_corpus_that_the_build_would_write_into_is_refused(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/page.txt").write_text("Some words.")
    settings = {"output_dir": ".", "text": {"corpora": {"pages": {"path": "text"}}}}
    with pytest.raises(SystemExit, match=f"The config reads {tmp_path / 'text'}, which this"):
        Project(tmp_path, settings).build("vocab")
    assert [path.name for path in (tmp_path / "text").iterdir()] == ["page.txt"]


def test_each_retry_doubles_memory_and_time():
    plan = make_plan(load_config(ROOT / "config.yaml"), ScanCache())
    requests = Requests(plan.config, 0, lambda inputs: plan.jobs[0])
    for resource in (requests.mem_mb, requests.runtime):
        first = resource(None, None, attempt=1)
        assert [resource(None, None, attempt=n) for n in (2, 3)] == [2 * first, 4 * first]


def test_planning_imports_nothing_heavy():
    program = (
        "import sys, pathlib; from corpusmill.workflow.snakemake import build, settings\n"
        "from corpusmill.corpora.planner import ScanCache, make_plan\n"
        "make_plan(settings.load_config(pathlib.Path('config.yaml')), ScanCache())\n"
        "print(sorted({'torch', 'lhotse', 'numba'} & sys.modules.keys()))"
    )
    assert run(sys.executable, "-c", program, cwd=ROOT).stdout == "[]\n"


@given(st.sets(st.integers(0, 500), min_size=2), st.integers(1, 20))
def test_one_utterance_more_or_less_touches_two_shards_at_most(numbers, size):
    utterances = [
        Listed(f"u{n}", "speaker", 5.0, "train", None, "", draw_of(f"u{n}"), "") for n in numbers
    ]
    with_it, without = (cut_shards(members, size) for members in (utterances, utterances[1:]))
    assert sum(map(len, with_it.values())) == len(utterances)
    assert sum(with_it.get(name) != without.get(name) for name in {*with_it, *without}) <= 2
