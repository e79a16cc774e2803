"""Running Snakemake on the workflow that came with this package, and speaking for it."""

import fcntl
import gc
import json
import os
import re
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, TYPE_CHECKING, NamedTuple, NoReturn

from corpusmill import SNAKEFILE
from corpusmill.config.load import load_config
from corpusmill.runtime.forks import CAN_FORK
from corpusmill.workflow.messages.opening import suggest_target
from corpusmill.workflow.messages.terminal import MESSAGES_VARIABLE
from corpusmill.workflow.running.fork_server import start_server
from corpusmill.workflow.snakemake.internals import run_snakemake

if TYPE_CHECKING:
    from corpusmill.cli.progress import Progress

BUNDLE = Path(SNAKEFILE).parent
LOG_FLAG = "--snakemake-log"

_ASKS_FOR_LOG = re.compile(f"{LOG_FLAG}|--verbose|--printshellcmds|--debug.*|-n?pn?")
_IS_DRY_RUN = re.compile("-n|--dry-?run")
_LIMITS_CORES = re.compile("-[cj]|--(cores|jobs|profile)")
_LIMITS_MEMORY = re.compile("-[ej]|--(jobs|profile|executor|res)")
_UNKNOWN_TARGET = re.compile(r"No rule to produce (.+?)(?: \(if you use|$)", re.MULTILINE)
_POLL_S = 0.1
_LOOKS_PER_POLL = 5
_LOG_LINES_SHOWN = 30


def launch(config_file: Path, arguments: Sequence[str]) -> NoReturn:
    """Run Snakemake with a user's targets and options, and exit with its status."""
    config = load_config(config_file)  # Snakemake reads the file too, and its errors help less.
    command = snakemake_command(config_file, [word for word in arguments if word != LOG_FLAG])
    if any(map(_ASKS_FOR_LOG.fullmatch, arguments)):
        os.execv(command[0], command)
    if not any(map(_IS_DRY_RUN.fullmatch, arguments)):
        start_server(config.sections)
    folder = Path(mkdtemp(prefix="corpusmill-"))
    files = _Files(folder / "out", folder / "log", folder / "said")
    files.messages.touch()
    sys.stdout.flush()
    if not (pid := os.fork()):  # A new Python would import the config and the readers again.
        _become_snakemake(command, files)
    guard = _start_guard(pid, folder)
    try:
        sys.exit(_Launch(pid, files).follow())
    finally:
        os.kill(guard, signal.SIGKILL)
        shutil.rmtree(folder)


def _start_guard(snakemake: int, folder: Path) -> int:
    """A process that stops the build if this one is killed, which would leave it running unseen."""
    ended, alive = os.pipe()
    if guard := os.fork():
        return guard
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.closerange(0, ended)
    os.close(alive)
    os.read(ended, 1)
    with suppress(OSError):
        os.kill(snakemake, signal.SIGINT)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def snakemake_command(config_file: Path, arguments: Sequence[str]) -> list[str]:
    defaults = ["--configfile", str(config_file.absolute())]
    if not any(map(_LIMITS_CORES.match, arguments)):
        defaults += ["--cores", "all"]
    if not any(map(_LIMITS_MEMORY.match, arguments)):
        # So a job that asks for more memory gets it, by having fewer jobs beside it.
        total_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
        defaults += ["--resources", f"mem_mb={total_mb}"]
    # `--snakefile` comes last so that it ends the list of the option before it.
    program = [sys.executable, "-P", "-m", "snakemake", *defaults, "--snakefile", SNAKEFILE]
    return [*program, *_with_bundled_profiles(arguments)]


def _with_bundled_profiles(arguments: Sequence[str]) -> Iterator[str]:
    """Let `--profile slurm` name the bundled profile, unless a folder here has that name."""
    previous = ""
    for argument in arguments:
        option, equals, value = argument.rpartition("=")
        bundled = BUNDLE / "profiles" / Path(value).name
        is_profile = (option if equals else previous) == "--profile"
        if is_profile and bundled.is_dir() and not Path(value).exists():
            yield f"{option}{equals}{bundled}"
        else:
            yield argument
        previous = argument


class _Files(NamedTuple):
    """Snakemake's own output goes to files, and is shown only where the build says nothing."""

    out: Path
    log: Path
    messages: Path


def _become_snakemake(command: list[str], files: _Files) -> NoReturn:
    for stream, path in enumerate((files.out, files.log), start=1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), stream)
    fcntl.flock(sys.stderr, fcntl.LOCK_EX)  # It lasts until every job has closed the log too.
    os.environ[MESSAGES_VARIABLE] = str(files.messages)
    # A script's `&` starts a command with SIGINT ignored, and that signal is what stops a build.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not CAN_FORK:
        os.execv(command[0], command)
    gc.disable()  # Imports make many objects and free none. Planning turns it on again.
    sys.argv = command[command.index("snakemake") :]
    sys.exit(not run_snakemake(sys.argv[1:]))


class _Launch:
    def __init__(self, pid: int, files: _Files) -> None:
        self._pid = pid
        self._out, self._log, self._messages = files
        self._has_ended = self._is_interrupted = False
        self._if_idle = ""

    def follow(self) -> int:
        """Show the build's messages and progress until it ends, and return its exit status."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        from corpusmill.cli.progress import Progress  # Snakemake need not wait for this.

        with Progress() as progress, self._messages.open("rb") as messages:
            while (status := self._wait()) is None:
                self._show(messages, progress)
            self._show(messages, progress)
        if self._is_interrupted:
            self._wait_for_jobs()
            raise KeyboardInterrupt
        if not self._has_ended:
            self._speak_for_snakemake(has_failed=status != 0)
        return status if status >= 0 else 128 - status

    def _wait(self) -> int | None:
        """Snakemake's exit status, if it ends soon."""
        for _ in range(_LOOKS_PER_POLL):
            pid, status = os.waitpid(self._pid, os.WNOHANG)
            if pid:
                return os.waitstatus_to_exitcode(status)
            time.sleep(_POLL_S / _LOOKS_PER_POLL)
        return None

    def _wait_for_jobs(self) -> None:
        """An interrupted Snakemake may leave while they tidy up. Another Ctrl-C ends the wait."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(OSError), self._log.open("rb") as log:
            fcntl.flock(log, fcntl.LOCK_SH)

    def _interrupt(self, number: int, frame: object) -> None:
        """Snakemake stops its jobs on SIGINT. One from a terminal has reached it already."""
        if number == signal.SIGTERM or not _is_in_foreground():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGINT)
        self._is_interrupted = True

    def _show(self, messages: IO[bytes], progress: "Progress") -> None:
        lines = [*_whole_lines(messages)]
        progress.update(at_once=bool(lines))  # So that no stage's line comes after the ending.
        for kind, content in map(json.loads, lines):
            if kind == "jobs":
                progress.start(content)
            elif kind == "if_idle":
                self._if_idle = content
            elif kind == "listing":
                self._has_ended = True
                print(content)
            elif not self._is_interrupted:
                self._has_ended |= kind == "ending"
                progress.print(content)

    def _speak_for_snakemake(self, has_failed: bool) -> None:
        out, log = (file.read_text("utf-8", errors="replace") for file in (self._out, self._log))
        if "Nothing to be done" in out + log:
            print(f"Nothing to be done. {self._if_idle}", file=sys.stderr)
        elif unknown := _UNKNOWN_TARGET.search(out + log):
            print(f"Error: {suggest_target(unknown[1])}", file=sys.stderr)
        else:  # A failure of Snakemake's own, or an option such as --rulegraph.
            shown = log.splitlines(True)[-_LOG_LINES_SHOWN if has_failed else 0 :]
            sys.stderr.writelines(shown)
            sys.stdout.write(out)


def _whole_lines(file: IO[bytes]) -> Iterator[bytes]:
    """Of a file that is still being written."""
    while (line := file.readline()).endswith(b"\n"):
        yield line
    file.seek(-len(line), os.SEEK_CUR)


def _is_in_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
