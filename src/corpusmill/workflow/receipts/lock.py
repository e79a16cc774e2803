"""Keeping two builds out of one `output_dir`."""

import os
import socket

import filelock

from corpusmill.errors import UserError
from corpusmill.files import write_bytes
from corpusmill.workflow.layout import Layout


def lock_output_dir(layout: Layout) -> filelock.BaseFileLock:
    """Take a lock that the system releases when this process ends, however it ends."""
    layout.provenance.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(layout.provenance / "lock", thread_local=False)
    holder = layout.provenance / "lock.holder"
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        process = f", as {holder.read_text()}" if holder.exists() else ""
        raise UserError(
            f"Another build is running in {layout.output_dir}{process}. Wait for it, or stop it."
        ) from error
    write_bytes(holder, f"process {os.getpid()} on {socket.gethostname()}".encode())
    return lock
