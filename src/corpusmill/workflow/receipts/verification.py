"""Checking outputs by their content."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.hashing import file_digest
from corpusmill.runtime.parallel import ordered_map
from corpusmill.wording import count, first_few
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.lock import lock_output_dir
from corpusmill.workflow.receipts.ownership import is_edit
from corpusmill.workflow.receipts.receipt import Receipt, all_receipts

_MOST_NAMED = 20


@dataclass
class Findings:
    intact: int = 0
    damaged: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """Text files, in which damage cannot be told from an edit."""

    def describe(self) -> str:
        lines = [f"{count(self.intact, 'file')} as written."]
        for files, heading in (
            (
                self.changed,
                "Changed, and kept in case that is your work. Delete them to rebuild them:",
            ),
            (self.damaged, "Damaged or missing. The next build will write these again:"),
        ):
            lines += [heading, "  " + first_few(files, _MOST_NAMED, "\n  ")] if files else []
        return "\n".join(lines)


def verify_outputs(output_dir: Path) -> Findings:
    """Mark the receipt of each job that has a damaged output, which makes the job stale."""
    layout, findings = Layout(output_dir), Findings()
    if not all_receipts(layout):
        raise UserError(f"{output_dir} has no receipts to check against. Build it first.")
    with lock_output_dir(layout):
        for receipt in all_receipts(layout).values():
            if receipt.finished and (damaged := _check(receipt, output_dir, findings)):
                findings.damaged += damaged
                replace(receipt, retry=f"{damaged[0]} is damaged").save(layout)
    return findings


def _check(receipt: Receipt, root: Path, findings: Findings) -> list[str]:
    def digest_of(file: str) -> str | None:
        try:
            return file_digest(root / file)
        except OSError:
            return None

    damaged = []
    found = ordered_map(digest_of, receipt.files, os.cpu_count() or 1)
    for (file, (size, expected)), actual in zip(receipt.files.items(), found, strict=True):
        if actual == expected:
            findings.intact += 1
        elif actual and is_edit(root, file, size):
            findings.changed.append(file)
        else:
            damaged.append(file)
    return damaged
