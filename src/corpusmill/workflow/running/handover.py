"""Handing a job to its build's fork server (`fork_server.py`), and standing in for it meanwhile.

Every local job starts here, so this imports next to nothing.
"""

# ruff: noqa: PTH109, PTH116 - pathlib is slow to import

import marshal
import os
import signal
import socket
import sys

ADDRESS_VARIABLE = "CORPUSMILL_FORK_SERVER"
STREAMS = [0, 1, 2]
STARTED = b"s"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""Libraries split sums by thread count, which would change the last bit of results. They read
these as they are imported. Stages use their `threads` on fixed blocks instead."""


def libraries() -> str:
    """What decides a process's imports. A conda environment, a container or a module changes it."""
    root = os.stat("/")
    return repr((sys.executable, sys.path, root.st_dev, root.st_ino, os.getenv("LD_LIBRARY_PATH")))


def hand_over(spec: str, threads: int) -> None:
    """Exit as the job does. Return if no server takes it, for the caller to run it."""
    if not (address := os.environ.pop(ADDRESS_VARIABLE, None)):
        return
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
            socket.send_fds(server, [b"j"], STREAMS)
            request = spec, threads, os.getcwd(), dict(os.environ), libraries()
            server.sendall(marshal.dumps(request))
            if server.recv(1) != STARTED:
                return
        except OSError:
            return
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The job gets Ctrl-C too, and tidies up.
        status = server.recv(1)
    sys.exit(status[0] if status else "The job was killed, or crashed.")
