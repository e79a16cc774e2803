"""What `corpusmill build` and `--help` show."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

from corpusmill.cli.kaldi import COMMANDS
from corpusmill.cli.launch import snakemake_command
from corpusmill.stages import TARGETS
from tests.support import BIN, ROOT, Project, jobs_in, run
from tests.workflow.corpus import small_project


@pytest.fixture
def project(tmp_path):
    project = small_project(tmp_path, text=False)
    project.save()
    return project


def build(project, *arguments, **options):
    return run("corpusmill", "build", project.config, *arguments, cwd=project.folder, **options)


def test_help_describes_every_command():
    shown = run("corpusmill", "--help", env=os.environ | {"COLUMNS": "200"}).stdout
    rows = [line.strip("│ ").split(None, 1) for line in shown.splitlines() if line[:1] == "│"]
    described = {row[0] for row in rows if len(row) == 2}
    assert {"build", "demo", "align", "init", "check", "verify", *COMMANDS} <= described


def test_the_help_of_build_names_every_target():
    from corpusmill.cli.commands.build import build

    assert f"Targets: {', '.join(TARGETS)}." in " ".join(build.__doc__.split())


@pytest.mark.parametrize("command", [build, Project.snakemake])
def test_a_mistyped_target_gets_a_suggestion(project, command):
    result = command(project, "--nolock", "wrods", check=False)
    assert result.returncode == 1
    assert "`wrods` is no target" in result.stderr and "Did you mean `words`?" in result.stderr


def test_a_dry_run_is_short_unless_snakemakes_log_is_asked_for(project):
    short, whole = build(project, "words", "-n"), build(project, "words", "-n", "--snakemake-log")
    assert "align (1): not built yet" in short.stdout and not jobs_in(short)
    assert "align (1): not built yet" in whole.stdout and jobs_in(whole)["align"] == 1


def test_snakemakes_own_errors_are_shown(project):
    result = build(project, "--no-such-option", check=False)
    assert result.returncode == 2 and "unrecognized arguments: --no-such-option" in result.stderr


def test_a_terminal_gets_a_bar_for_each_stage_and_then_the_tally(project):
    (project.folder / "audio/john/john-01.opus").write_text("broken")
    screen, terminal = pty.openpty()
    command = [BIN / "corpusmill", "build", project.config, "features"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=project.folder, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    assert process.returncode == 0
    assert "━" in shown.decode() and " left" in shown.decode()
    assert (
        "7 utterances kept, 1 rejected (1 corrupt_audio; see rejected_audio.tsv)" in shown.decode()
    )
    assert "Nothing to be done. The results are in" in build(project, "features").stderr


@pytest.mark.parametrize(
    ("arguments", "adds_cores"),
    [(["words"], True), (["-j1"], False), (["--cores=3"], False), (["--profile", "mine"], False)],
)
def test_a_build_takes_all_cores_only_if_told_nothing(arguments, adds_cores):
    assert ("all" in snakemake_command(ROOT / "config.yaml", arguments)) == adds_cores
