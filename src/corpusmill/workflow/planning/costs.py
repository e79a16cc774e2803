"""Estimates of what a job takes, for a cluster's requests, the time left and the check of the disk.

A planner adds up named rates, such as the cost of an hour of audio. Disk rates follow from the
formats. Rates of time, on one CPU core, and of memory are round figures that have been checked
against the receipts of real builds, with at least twice the memory that was used:
`python -m benchmarks costs` sets them side by side. No estimate ever causes a rebuild.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    mem_mb: float = 0
    seconds: float = 0
    disk_mb: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.mem_mb + other.mem_mb, self.seconds + other.seconds, self.disk_mb + other.disk_mb
        )

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.mem_mb * times, self.seconds * times, self.disk_mb * times)


NOTHING = Cost()
PYTHON = Cost(mem_mb=400, seconds=1)
"""An interpreter with NumPy, which every job pays for."""
NUMBA = Cost(mem_mb=300, seconds=3)
"""Loading compiled kernels."""
TORCH = Cost(mem_mb=2000, seconds=6)
"""Importing PyTorch, with room for a CUDA build's libraries."""
PER_LISTED_UTTERANCE = Cost(mem_mb=0.0025, seconds=0.0005)
"""A job over a whole corpus holds a few names and numbers for each utterance."""
