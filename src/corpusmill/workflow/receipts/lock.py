"""Keeping two builds out of one `output_dir`."""

import filelock

from corpusmill.errors import UserError
from corpusmill.workflow.layout import Layout


def lock_output_dir(layout: Layout) -> filelock.BaseFileLock:
    """Take a lock that the system releases when this process ends, however it ends."""
    layout.provenance.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(layout.provenance / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise UserError(
            f"Another build is running in {layout.output_dir}. Wait for it, or stop it."
        ) from error
    return lock
