"""A job's receipt: the proof, kept in `output_dir`, that its outputs match its spec."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from corpusmill.files import read_json, write_json
from corpusmill.workflow.layout import Layout


@dataclass(frozen=True)
class Receipt:
    job: str
    target: str
    outputs: list[str]
    """Relative to `output_dir`. Recorded as the job starts, so that they can always be removed."""
    config_file: str
    after: list[str] = field(default_factory=list)
    """The jobs whose outputs it read."""
    take: str = ""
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


def all_receipts(layout: Layout, without: Iterable[str] = ()) -> list[Receipt]:
    """Every receipt, but those of the jobs named."""
    paths = set((layout.provenance / "receipts").rglob("[!.]*.json"))
    wanted = sorted(paths.difference(map(layout.receipt, without)))
    return [receipt for receipt in map(read_receipt, wanted) if receipt]
