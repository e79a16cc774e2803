"""Shell commands that print audio, as a wav.scp or a Lhotse manifest has them."""

import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import PurePath
from subprocess import DEVNULL, PIPE
from typing import IO, cast

from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError

_NOT_FOUND, _KILLED = 127, 128 + signal.SIGKILL  # As the shell reports them.
_HEADER_BYTES = 128
_QUOTED_LINES = 3


def command_words(command: str) -> list[str]:
    """A command's words. An option such as `--config=FILE` gives two."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return [part for word in lexer for part in word.split("=", word.startswith("-"))]
    except ValueError:  # shlex knows less than bash, which will judge the command.
        return [command]


def run_into(output: IO[bytes], command: str) -> None:
    """Save what a command prints, or raise `RecordError`.

    As in Kaldi, a pipeline's last program decides: one that trims cuts off those before it.
    """
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as report:
        script = f"""trap 'echo "${{PIPESTATUS[@]}}" >&{report.fileno()}' EXIT; {command}"""
        with subprocess.Popen(
            ["bash", "-c", script],
            stdin=DEVNULL,
            stdout=PIPE,  # Through a pipe, so that a full disk is not blamed on the command.
            stderr=errors,
            pass_fds=[report.fileno()],
        ) as process:
            shutil.copyfileobj(cast(IO[bytes], process.stdout), output)
            output.flush()
        report.seek(0)
        statuses = [*map(int, report.read().split()), process.returncode]
        if _KILLED in statuses or -signal.SIGKILL in statuses:
            raise UserError(f"`{command}` was killed, perhaps for lack of memory.")
        if _NOT_FOUND in statuses:
            detail = f"the command needs a program that is not installed: {_said(errors, command)}"
            raise RecordError("missing_program", detail)
        if process.returncode or (any(statuses) and output.tell() <= _HEADER_BYTES):
            status = process.returncode or max(statuses)
            detail = f"the command ended with status {status}: {_said(errors, command)}"
            raise RecordError("command_failed", detail)


def _said(errors: IO[bytes], command: str) -> str:
    """The last error messages, without the folders of files, so that they hold after a move."""
    errors.seek(0)
    message = " ".join(errors.read().decode(errors="replace").strip().split("\n")[-_QUOTED_LINES:])
    for word in sorted(command_words(command), key=len, reverse=True):
        if word.startswith("/") and word.count("/") > 1:
            message = message.replace(word, PurePath(word).name)
    return message
