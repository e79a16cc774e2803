"""Opening Kaldi's extended file names: files, `-`, `command |` and `| command`."""

import os
import stat
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from corpusmill.errors import UserError
from corpusmill.files import atomic
from corpusmill.formats.kaldi.tables.cursor import FormatError
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier, WriteSpecifier

_STANDARD = ("-", "")
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


def is_file(name: str) -> bool:
    return name not in _STANDARD and not name.startswith("|") and not name.endswith("|")


def describe(name: str) -> str:
    if name in _STANDARD:
        return "standard input"
    return name if is_file(name) else f"`{name}`"


class Streams(ExitStack):
    """The inputs and outputs of one command.

    Output files appear together when the `with` block succeeds, and not at all otherwise.
    No output may be a file that is read, or that is written already.
    """

    def __init__(
        self,
        inputs: Iterable[ReadSpecifier] = (),
        outputs: Iterable[WriteSpecifier] = (),
        allow_commands: bool = True,
    ) -> None:
        """Naming the tables ahead finds a clash before any work is done."""
        super().__init__()
        self._allow_commands = allow_commands
        self._inputs: set[tuple[int, int]] = set()
        self._replaced: dict[tuple[int, int], str] = {}
        self._written: set[Path] = set()
        for name in filter(is_file, (table.name for table in inputs)):
            with suppress(OSError):
                self._inputs.add(_identity(Path(name).stat()))
        for name in filter(is_file, (name for table in outputs for name in table.outputs)):
            self._will_replace(name)

    @contextmanager
    def reading(self, name: str) -> Iterator[IO[bytes]]:
        if name.endswith("|"):
            if not self._allow_commands:
                raise UserError(f"`{name}` is a command, and only files are read here.")
            with _read_command(name[:-1].strip()) as stream:
                yield stream
            return
        try:
            file = _standard(0, "rb") if name in _STANDARD else Path(name).open("rb")  # noqa: SIM115
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise FormatError(f"Cannot open {name!r}: {reason}.") from error
        with file:
            self._inputs.add(identity := _identity(os.fstat(file.fileno())))
            self._check_clash(identity)
            yield file

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._open_output(name) as stream:
                yield stream
        except OSError as error:
            place = "standard output" if name in _STANDARD else name
            raise UserError(f"Cannot write {place}: {error.strerror}.") from error

    def _open_output(self, name: str) -> AbstractContextManager[IO[bytes]]:
        if name.startswith("|"):
            return _write_command(name[1:].strip())
        if name in _STANDARD:
            return _standard(1, "wb")
        if name.endswith("|"):
            raise UserError(f"An output's command starts with |; `{name}` ends with it.")
        if name.startswith(_DESCRIPTORS) or (Path(name).exists() and not Path(name).is_file()):
            return Path(name).open("wb")  # A device or a named pipe cannot be renamed over.
        path = Path(os.path.realpath(name))  # Kaldi's recipes link archives to other disks.
        if not path.parent.is_dir():
            raise UserError(f"Cannot write {name}: there is no folder {path.parent}.")
        if path in self._written:
            raise UserError(f"{name} is given as an output twice.")
        self._written.add(path)
        self._will_replace(name)
        return self.enter_context(atomic(path)).open("wb")

    def _will_replace(self, name: str) -> None:
        with suppress(OSError):
            status = Path(name).stat()
            if stat.S_ISREG(status.st_mode):
                self._replaced[_identity(status)] = name
                self._check_clash(_identity(status))

    def _check_clash(self, identity: tuple[int, int]) -> None:
        if identity in self._inputs and identity in self._replaced:
            raise UserError(
                f"The output {self._replaced[identity]} is also an input. Write to another file."
            )


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _standard(descriptor: int, mode: str) -> IO[bytes]:
    return os.fdopen(descriptor, mode, closefd=False)


@contextmanager
def _read_command(command: str) -> Iterator[IO[bytes]]:
    """If the command fails, report that, and not the truncated data that it leaves."""
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE) as process:
        assert process.stdout
        cause = None
        try:
            yield process.stdout
        except FormatError as error:
            cause = error
        # If output remains, closing the pipe will kill the command, which is no failure.
        if not process.stdout.read(1) and process.wait():
            raise FormatError(
                f"The input command `{command}` failed with status {process.returncode}."
            ) from cause
        if cause:
            raise cause


@contextmanager
def _write_command(command: str) -> Iterator[IO[bytes]]:
    try:
        with subprocess.Popen(command, shell=True, stdin=subprocess.PIPE) as process:
            assert process.stdin
            yield process.stdin
    except BrokenPipeError as error:
        raise UserError(
            f"The output command `{command}` stopped reading, with status {process.wait()}."
        ) from error
    if process.returncode:
        raise UserError(f"The output command `{command}` failed with status {process.returncode}.")
