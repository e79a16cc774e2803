"""A job's receipt: the proof, kept in `output_dir`, that its outputs match its spec."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from corpusmill.files import read_json, write_json
from corpusmill.workflow.jobs import Spec
from corpusmill.workflow.layout import Layout


@dataclass(frozen=True)
class Receipt:
    job: str
    target: str
    outputs: list[str]
    """Relative to `output_dir`. Recorded as the job starts, so that they can always be removed."""
    config_file: str
    digest: str | None = None
    """The spec's; None until the job has finished."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The size of every file written."""
    seconds: float = 0.0
    peak_mem_mb: float = 0.0
    error: str | None = None

    def save(self, layout: Layout) -> None:
        write_json(layout.receipt(self.job), asdict(self))


def read_receipt(path: Path) -> Receipt | None:
    try:
        return Receipt(**read_json(path))
    except (FileNotFoundError, ValueError, TypeError):  # A damaged receipt proves nothing.
        return None


def all_receipts(layout: Layout) -> list[Receipt]:
    paths = sorted((layout.provenance / "receipts").rglob("[!.]*.json"))
    return [receipt for receipt in map(read_receipt, paths) if receipt]


def is_fresh(spec: Spec) -> bool:
    """Whether the job finished with this very spec, and all that it wrote is still there."""
    layout = Layout(spec.output_dir)
    receipt = read_receipt(layout.receipt(spec.name))
    if not receipt or receipt.digest != spec.digest:
        return False
    try:
        # A build of another target may have issued another spec since.
        return layout.spec(spec.name).read_bytes() == spec.to_json() and all(
            os.stat(f"{spec.output_dir}/{file}").st_size == size  # noqa: PTH116 - many files
            for file, size in receipt.sizes.items()
        )
    except (FileNotFoundError, NotADirectoryError):
        return False
