"""A job's receipt: the proof, kept in `output_dir`, of what it wrote and from what."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from corpusmill.files import read_json, write_bytes
from corpusmill.workflow.layout import Layout


@dataclass(frozen=True)
class Receipt:
    job: str
    target: str
    outputs: list[str]
    """Relative to `output_dir`."""
    config_file: str
    identity: dict[str, Any]
    run: str
    """Tells this run of the job from every other."""
    after: dict[str, str]
    """The run of each job whose outputs it read."""
    files: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The size and digest of every file written. Saved before the files appear."""
    finished: bool = False
    seconds: float = 0.0
    peak_mem_mb: float = 0.0
    tally: str = ""
    warnings: list[str] = field(default_factory=list)
    retry: str = ""
    """Why it must run again although it finished."""
    error: str | None = None
    version: int = 2

    @property
    def disk_mb(self) -> float:
        return sum(size for size, _ in self.files.values()) / 1e6

    def save(self, layout: Layout) -> None:
        """Durably: if a power cut emptied it, the job's files would pass for the user's."""
        write_bytes(layout.receipt(self.job), to_json(self, indent=1), durable=True)


def read_receipt(path: Path) -> Receipt | None:
    try:
        return Receipt(**read_json(path))
    except (FileNotFoundError, ValueError, TypeError):  # A damaged receipt proves nothing.
        return None


def receipt_files(layout: Layout) -> list[Path]:
    return sorted(layout.receipts.rglob("[!.]*.json"))


def all_receipts(layout: Layout) -> dict[str, Receipt]:
    return {receipt.job: receipt for receipt in map(read_receipt, receipt_files(layout)) if receipt}
