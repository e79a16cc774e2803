"""A job's spec: all that `corpusmill job` needs, written by the build that is about to run it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.files import write_bytes
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import Receipt


@dataclass(frozen=True)
class Spec:
    function: str
    arguments: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    output_dir: Path
    device: str | None
    """None unless it runs a network."""
    receipt: Receipt
    """What the job starts from, and fills in."""
    stands_in_for: Receipt | None = None
    """That of a later job, whose output is to be a copy of this one's for now."""

    @property
    def layout(self) -> Layout:
        return Layout(self.output_dir)

    @property
    def receipts(self) -> list[Receipt]:
        """Of every output that it writes."""
        return [self.receipt, *filter(None, [self.stands_in_for])]

    def save(self) -> None:
        write_bytes(self.layout.spec(self.receipt.job), to_json(self, indent=1))

    def is_latest(self) -> bool:
        """False once another build has taken over the job, which can outlive its own build."""
        file = self.layout.spec(self.receipt.job)
        return file.exists() and read_spec(file).receipt.run == self.receipt.run


_SPEC = TypeAdapter(Spec)


def read_spec(path: Path) -> Spec:
    return _SPEC.validate_json(path.read_bytes())
