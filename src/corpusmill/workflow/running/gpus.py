"""Counting this machine's GPUs without PyTorch, and giving each local job its own."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle, takewhile
from pathlib import Path

import filelock

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_POLL_S = 0.05


def local_gpus() -> list[str]:
    """The devices that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if _VISIBLE in os.environ:
        # CUDA reads the list up to its first invalid entry, such as the customary -1.
        names = (name.strip() for name in os.environ[_VISIBLE].split(","))
        return list(takewhile(lambda name: name and not name.startswith("-"), names))
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return [str(n) for n in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]


@contextmanager
def own_gpu(lock_folder: Path) -> Iterator[None]:
    """Hide all GPUs but one that no other job of this build holds.

    A job waits here until one is free. Jobs take turns within a SLURM allocation, but each that
    was submitted has one of its own, whose devices are numbered from 0.
    """
    gpus, place = local_gpus(), f"{socket.gethostname()}-{os.environ.get('SLURM_JOB_ID', '')}"
    if not gpus:
        yield
        return
    for number, gpu in cycle(enumerate(gpus)):
        lock = filelock.FileLock(lock_folder / f"gpu{number}-{place}.lock", blocking=False)
        with suppress(filelock.Timeout), lock:
            os.environ[_VISIBLE] = gpu
            yield
            return
        time.sleep(_POLL_S)
