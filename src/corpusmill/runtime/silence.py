"""Silencing native libraries that write past `sys.stderr` and have no quiet setting."""

import os
import threading
from pathlib import Path

_STDERR = 2


class _Silence:
    """Discards the standard error for as long as any thread is inside."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._saved = os.dup(_STDERR)
                with Path(os.devnull).open("wb") as null:
                    os.dup2(null.fileno(), _STDERR)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                os.dup2(self._saved, _STDERR)
                os.close(self._saved)


silenced_stderr = _Silence()
