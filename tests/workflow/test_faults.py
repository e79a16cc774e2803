"""Killed builds, full disks, rival builds and failed jobs."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import BIN, Project, run
from tests.workflow.corpus import contents, small_project

TARGETS = ["words", "egs", "splice"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("faults"), text=False)
    project.build(*TARGETS)
    return project, contents(project.results)


@pytest.fixture
def project(built):
    shutil.rmtree(built[0].results, ignore_errors=True)
    return built[0]


@pytest.fixture
def expected(built):
    return built[1]


def build(project, targets=TARGETS, **options):
    return run("corpusmill", "build", project.config, *targets, cwd=project.folder, **options)


def start_and_wait_for(
    project, pattern, stderr=subprocess.DEVNULL, targets=TARGETS
) -> subprocess.Popen:
    """Start a build, and return as soon as it has made a file that matches."""
    process = subprocess.Popen(
        [BIN / "corpusmill", "build", project.config, *targets],
        cwd=project.folder,
        stderr=stderr,
        text=True,
        start_new_session=True,
    )
    while process.poll() is None:
        with suppress(FileNotFoundError):
            if any(project.results.glob(pattern)):
                return process
        time.sleep(0.002)
    pytest.fail(f"the build ended before it made {pattern}")


def test_a_build_killed_again_and_again_ends_with_the_clean_result(project, expected):
    moments = [
        "provenance/specs/*",
        "provenance/receipts/extract_features/*/*.json",
        "speech/training/hmm",
        "provenance/receipts/cut_egs/*/*.json",
        "speech/talk/words.jsonl",
    ]
    for pattern in moments:
        process = start_and_wait_for(project, pattern)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    build(project)
    assert contents(project.results) == expected


def test_a_second_live_build_is_refused(project, expected, tmp_path):
    first = start_and_wait_for(project, "provenance/plan.json", targets=["splice"])
    os.killpg(first.pid, signal.SIGSTOP)
    second = run("corpusmill", "build", project.config, *TARGETS, cwd=tmp_path, check=False)
    os.killpg(first.pid, signal.SIGCONT)
    assert second.returncode != 0
    [holder] = re.findall(r"Another build is running in .*, as process (\d+) on ", second.stderr)
    assert os.getpgid(int(holder)) == first.pid
    assert first.wait() == 0
    project.build(*TARGETS)
    assert contents(project.results) == expected


def test_a_build_that_filled_the_disk_ends_with_the_clean_result(project, expected):
    project.results.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=300k", "tmpfs", project.results]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        for larger in ("1500k", "100m"):
            failed = build(project, check=False)
            assert failed.returncode != 0
            assert "No space left on device" in failed.stderr
            assert failed.stderr.index("more of disk") < failed.stderr.index("No space left")
            subprocess.run(["mount", "-o", f"remount,size={larger}", project.results], check=True)
        project.build(*TARGETS)
        assert contents(project.results) == expected
    finally:
        subprocess.run(["umount", project.results], check=True)


def test_a_failed_jobs_cause_ends_the_terminals_output(tmp_path):
    (tmp_path / "parsed.txt").write_text("1/0.5/7:9\n1/0.5/7:9; cut sho\n1/0.5/7:9; 1/\n")
    corpora = {"broken": {"path": "parsed.txt", "format": "parsed"}}
    result = Project(tmp_path, {"text": {"corpora": corpora}}).snakemake("vocab", check=False)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    ending = result.stderr[result.stderr.index("Error: job ") :]
    assert "2 of 3 records were rejected" in ending
    assert "parsed.txt:2" in ending


def stopped_before(project, rule):
    """Start a build, and freeze all of it once it has planned this rule's job."""
    process = start_and_wait_for(project, f"provenance/specs/{rule}/*/[!.]*.json")
    os.killpg(process.pid, signal.SIGSTOP)
    return process


@pytest.mark.parametrize(
    ("replacement", "message"),
    [(None, "now it cannot be read"), ("john-02.opus", "has changed since the build was planned")],
)
def test_a_recording_that_changes_under_a_build_fails_its_job(project, replacement, message):
    recording = project.folder / "audio/john/john-01.opus"
    original = recording.read_bytes()
    process = stopped_before(project, "extract_features")
    try:
        recording.unlink()
        if replacement:
            shutil.copyfile(recording.with_name(replacement), recording)
        os.killpg(process.pid, signal.SIGCONT)
        assert process.wait() != 0
    finally:
        recording.write_bytes(original)
    assert message in next(project.results.glob("logs/extract_features/*/*")).read_text()


def test_a_job_that_outlives_its_build_publishes_nothing(project):
    project.build("features")
    (spec,) = project.results.glob("provenance/specs/extract_features/*/*")
    (output,) = project.results.glob("speech/talk/shards/*/features")
    shutil.rmtree(output)
    (log,) = project.results.glob("logs/extract_features/*/*")
    log.unlink()
    os.mkfifo(log)  # The job opens it after reading its spec, and waits there for a reader.
    job = subprocess.Popen([BIN / "corpusmill", "job", spec, "--threads", "1"])
    with log.open() as lines:
        job.send_signal(signal.SIGSTOP)
        spec.write_text(spec.read_text().replace('"run": "', '"run": "later '))
        job.send_signal(signal.SIGCONT)
        assert "replaced this job" in lines.read()
    assert job.wait() != 0
    assert not output.exists()


def commands_in_group(group):
    """A process that has ended has no command, though it may wait a while to be reaped."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        with suppress(ProcessLookupError):
            if process.info["cmdline"] and os.getpgid(process.pid) == group:
                found.append(process.info["cmdline"])
    return found


def test_ctrl_c_gets_one_line_and_leaves_no_job_running(project):
    process = start_and_wait_for(project, "provenance/receipts/train_aligner.json", subprocess.PIPE)
    os.killpg(process.pid, signal.SIGINT)
    _, said = process.communicate()
    assert process.returncode == 130
    assert said.splitlines()[-1].startswith("Interrupted.")
    assert not re.search("Error|Traceback|Terminating", said)
    assert commands_in_group(process.pid) == []


def test_a_killed_command_does_not_leave_its_build_running(project, expected):
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # A script's `&` starts it so.
    try:
        process = start_and_wait_for(project, "provenance/receipts/extract_features/*/*.json")
    finally:
        signal.signal(signal.SIGINT, handler)
    process.kill()
    process.wait()
    for _ in range(600):
        if not commands_in_group(process.pid):
            break
        time.sleep(0.05)
    assert not commands_in_group(process.pid)
    assert not (project.results / "speech/talk/words.jsonl").exists()
    project.build(*TARGETS)
    assert contents(project.results) == expected


def test_a_limit_on_file_size_is_named_and_crashes_nothing(project):
    project.build("--until", "cut_pieces")
    (spec,) = project.results.glob("provenance/specs/cut_pieces/*/*")
    limited = ["-c", 'ulimit -f 4; exec "$@"', "-", BIN / "corpusmill", "job", spec, "--threads", 1]
    failed = run("/bin/bash", *limited, check=False)
    assert (failed.returncode, failed.stderr) == (1, "Error: [Errno 27] File too large\n")


def test_a_crash_is_not_blamed_on_memory(tmp_path):
    (tmp_path / "page.txt").write_text("Some words.")
    (tmp_path / "crashing.py").write_text("import ctypes\nctypes.string_at(0)\n")
    text = {"corpora": {"page": {"path": "page.txt"}}, "analyzer": {"import_path": "crashing:Mine"}}
    failed = Project(tmp_path, {"text": text}).snakemake("vocab", check=False)
    assert "failed: it crashed in a library (Segmentation fault)" in failed.stderr


def test_a_textgrid_corrected_during_a_build_is_not_replaced(project):
    project.build("words")
    shutil.rmtree(next(project.results.glob("speech/talk/shards/*/pieces")))
    shutil.rmtree(project.results / "provenance/receipts/cut_pieces")
    shutil.rmtree(project.results / "provenance/specs/cut_pieces")
    process = stopped_before(project, "cut_pieces")
    grid = project.results / "speech/talk/textgrids/john/john-01.TextGrid"
    grid.write_text("corrected\n")
    os.killpg(process.pid, signal.SIGCONT)
    assert process.wait() != 0
    assert grid.read_text() == "corrected\n"


def test_a_folder_of_outputs_may_be_a_link_to_another_disk(project):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        project.results.mkdir()
        (project.results / "speech").symlink_to(elsewhere)
        project.build("features")
        assert len(Path(elsewhere, "talk/feats.scp").read_text().splitlines()) == 8
