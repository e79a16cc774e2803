"""Where the workflow keeps its own records under `output_dir`."""

from dataclasses import dataclass
from pathlib import Path

from corpusmill.files import remove, remove_empty_parents

FOLDER_DATE = ".snakemake_timestamp"


def date_holder(output: Path) -> Path:
    """Snakemake dates a folder of outputs by a file that it puts there."""
    return output / FOLDER_DATE if (output / FOLDER_DATE).exists() else output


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
    def corrections(self) -> Path:
        return self.output_dir / "corrections"

    @property
    def frozen(self) -> Path:
        return self.output_dir / "frozen"

    @property
    def drafts(self) -> Path:
        """Outputs being written, on the same file system so that renaming them is atomic."""
        return self.provenance / "drafts"

    @property
    def damaged(self) -> Path:
        """Copies of text files that looked damaged and were written again, in case of edits."""
        return self.provenance / "damaged"

    @property
    def receipts(self) -> Path:
        return self.provenance / "receipts"

    def spec(self, job: str) -> Path:
        return self.provenance / "specs" / f"{job}.json"

    def receipt(self, job: str) -> Path:
        return self.receipts / f"{job}.json"

    def records(self, digest: str) -> Path:
        return self.provenance / "records" / f"{digest}.json"

    def checkpoints(self, job: str) -> Path:
        return self.provenance / "checkpoints" / job

    def log(self, job: str) -> Path:
        return self.output_dir / "logs" / f"{job}.log"

    def forget(self, job: str) -> None:
        """Delete a job's own records."""
        for path in (self.spec(job), self.log(job), self.receipt(job), self.checkpoints(job)):
            remove(path)
            remove_empty_parents(path, self.output_dir)
