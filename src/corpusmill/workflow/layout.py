"""Where the workflow keeps its own records under `output_dir`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    output_dir: Path

    @property
    def provenance(self) -> Path:
        return self.output_dir / "provenance"

    @property
    def plan(self) -> Path:
        return self.provenance / "plan.json"

    @property
    def build(self) -> Path:
        """The latest build's config and software versions."""
        return self.provenance / "build.json"

    @property
    def issued(self) -> Path:
        """Touched whenever specs are issued."""
        return self.provenance / "issued"

    @property
    def scratch(self) -> Path:
        """Drafts of outputs, on the same file system so that renaming them is atomic."""
        return self.output_dir / ".scratch"

    def spec(self, job: str) -> Path:
        return self.provenance / "specs" / f"{job}.json"

    def receipt(self, job: str) -> Path:
        return self.provenance / "receipts" / f"{job}.json"

    def records(self, digest: str) -> Path:
        return self.provenance / "records" / f"{digest}.json"

    def log(self, job: str) -> Path:
        return self.output_dir / "logs" / f"{job}.log"
