"""Sparing local jobs their imports, which take longer than a small job's work.

One process for each build imports the stages' modules, each once, and forks a process for each job.
Snakemake still starts `corpusmill job`, which hands over its streams, folder and environment, and
exits as the job does (`handover.py`). So jobs stay apart, and fail or are killed one by one.
"""

import atexit
import gc
import marshal
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from corpusmill.errors import UserError
from corpusmill.runtime.forks import CAN_FORK
from corpusmill.stages import SLOW_TO_IMPORT
from corpusmill.workflow.running.handover import (
    ADDRESS_VARIABLE,
    ONE_THREAD,
    STARTED,
    STREAMS,
    libraries,
)

_PATIENCE_S = 3
_LIBRARIES = libraries()
_address: str | None = None


def start_server(sections: Iterable[str] = ()) -> None:
    """Start this process's server, unless it has one. It prepares for these sections' jobs."""
    global _address
    if _address is not None:
        return
    _address = ""
    if not CAN_FORK:
        return
    folder = tempfile.mkdtemp(prefix="corpusmill-")  # Only its owner can connect.
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(f"{folder}/jobs")
        except OSError:  # The path is too long for a socket, so jobs run by themselves.
            shutil.rmtree(folder)
            return
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *sections],
            stdin=subprocess.PIPE,  # It closes however this process ends, and the server leaves.
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD,
        )
        _address = listener.getsockname()
    atexit.register(_stop_server, server, folder, os.getpid())


def _stop_server(server: subprocess.Popen[bytes], folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A fork of the owner shares its server.
        shutil.rmtree(folder, ignore_errors=True)
        server.terminate()
        with suppress(subprocess.TimeoutExpired):  # It waits for jobs that outlive their build.
            server.communicate(timeout=_PATIENCE_S)


def offer_server(is_local: bool) -> None:
    """To the jobs that start from now on. A cluster's must stay within what they were allotted."""
    if is_local:
        start_server()
    os.environ[ADDRESS_VARIABLE] = (is_local and _address) or ""


class _Request(NamedTuple):
    spec: str
    threads: int
    folder: str
    environment: dict[str, str]
    libraries: str


def _serve(listener: socket.socket, modules: list[str]) -> NoReturn:
    gc.disable()  # Imports make many objects and free none.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, frame: _leave())
    # Linux passes a stop on to a child that is being forked, but a SIGCONT only if it is handled.
    signal.signal(signal.SIGCONT, lambda number, frame: None)
    while True:
        ready, _, _ = select.select([listener, sys.stdin], [], [], 0 if modules else None)
        if sys.stdin in ready:
            _leave()
        if not ready:
            with suppress(Exception):  # The job that needs it will report it.
                _import(modules.pop(0))
            continue
        modules.clear()  # The cores have better things to do now.
        # A caller that gets no answer runs its job itself, and so reports what is wrong.
        with suppress(Exception), listener.accept()[0] as caller:
            _fork_job(caller, listener, on_interrupt)
        _reap(os.WNOHANG)


def _import(module: str) -> None:
    import_module(module)
    if compiled := sys.modules.get("corpusmill.runtime.compiled"):
        compiled.ready_compiler()


def _fork_job(caller: socket.socket, listener: socket.socket, on_interrupt: Any) -> None:
    from corpusmill.workflow.running.reuse import reusable
    from corpusmill.workflow.running.specs import read_spec

    _, streams, _, _ = socket.recv_fds(caller, 1, len(STREAMS))
    try:
        with caller.makefile("rb") as message:
            request = _Request(*marshal.load(message))
        if request.libraries != _LIBRARIES:
            return
        spec = read_spec(Path(request.folder, request.spec))
        if spec.device is None and not reusable(spec):  # PyTorch would swell every later job.
            _import(spec.function.partition(":")[0])
        if os.fork() == 0:
            try:
                listener.close()
                signal.signal(signal.SIGINT, on_interrupt)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                _take_place_of(caller, streams, request)
                caller.sendall(bytes([_run(request)]))
            finally:
                os._exit(0)
    finally:
        for stream in streams:
            os.close(stream)


def _take_place_of(caller: socket.socket, streams: list[int], request: _Request) -> None:
    def die_with_caller() -> None:
        with suppress(OSError):
            caller.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    for theirs, own in zip(streams, STREAMS, strict=True):
        os.dup2(theirs, own)
        os.close(theirs)
    os.chdir(request.folder)
    os.environ.clear()
    os.environ.update(request.environment)
    tempfile.tempdir = None  # A job's `tmpdir` resource may name another.
    os.register_at_fork(after_in_child=caller.close)  # Or a job's workers would hide its death.
    caller.sendall(STARTED)
    threading.Thread(target=die_with_caller, daemon=True).start()


def _run(request: _Request) -> int:
    """Its exit status. It ends as an interpreter would, short of taking the modules apart."""
    from corpusmill.workflow.running.runner import run_job

    try:
        run_job(Path(request.spec), request.threads)
    except BaseException as error:
        if isinstance(error, UserError | OSError):
            print(f"Error: {error}", file=sys.stderr)
        elif not isinstance(error, KeyboardInterrupt):
            sys.excepthook(*sys.exc_info())
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _leave() -> NoReturn:
    _reap(0)
    os._exit(0)  # Taking the modules apart would only keep the build waiting.


if __name__ == "__main__":
    _, descriptor, *sections = sys.argv
    slow = [module for section in sections for module in SLOW_TO_IMPORT[section]]
    _serve(socket.socket(fileno=int(descriptor)), ["corpusmill.workflow.running.runner", *slow])
