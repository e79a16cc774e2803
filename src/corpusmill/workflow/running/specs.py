"""A job's spec: all that `corpusmill job` needs, written by the build that is about to run it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.files import write_bytes
from corpusmill.hashing import digest
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import Receipt


@dataclass(frozen=True)
class Spec:
    function: str
    arguments: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    after: dict[str, list[str]]
    output_dir: Path
    device: str | None
    """None unless it runs a network."""
    receipt: Receipt
    """What the job starts from, and fills in."""
    may_reuse: bool
    """Its last outputs still hold, if its inputs turn out to have the same bytes as then."""

    @property
    def layout(self) -> Layout:
        return Layout(self.output_dir)

    def save(self) -> None:
        write_bytes(self.layout.spec(self.receipt.job), to_json(self, indent=1))

    def is_latest(self) -> bool:
        """False once another build has taken over the job, which can outlive its own build."""
        file = self.layout.spec(self.receipt.job)
        return file.exists() and read_spec(file).receipt.run == self.receipt.run

    def scratch_for(self, output: str) -> Path:
        """A folder of outputs may be a link to another disk, which no file can be renamed to."""
        folder = (self.output_dir / output).parent
        on_same_disk = folder.stat().st_dev == self.layout.provenance.stat().st_dev
        return self.layout.drafts if on_same_disk else folder

    def aside(self, output: str) -> Path:
        """Where the last run's output waits. It is named as a draft, which builds tidy away."""
        return self.scratch_for(output) / f".{self.receipt.run[:12]}.{digest(os.fsencode(output))}"

    def set_outputs_aside(self) -> None:
        """Before Snakemake deletes them, which it does as each job starts."""
        self.layout.drafts.mkdir(exist_ok=True)
        for output in self.outputs.values():
            if (path := self.output_dir / output).exists():
                path.rename(self.aside(output))


_SPEC = TypeAdapter(Spec)


def read_spec(path: Path) -> Spec:
    return _SPEC.validate_json(path.read_bytes())
