"""A job's receipt: the proof, kept in `output_dir`, of what it wrote and from what."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from corpusmill.files import DATE_SLACK_S, write_bytes
from corpusmill.hashing import digest, file_digest
from corpusmill.outputs import is_editable
from corpusmill.workflow.layout import Layout, date_holder

_LONE_DIGEST = re.compile(rb'("\$records": )("\w+")')
"""Version 2 had one where there is now a list, which would make every job stale."""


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
    """For each earlier job, the `digest_of` the outputs that this one read. Version 2 had that
    job's `run` here, which matches no content."""
    files: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The size and digest of every file written. Saved before the files appear."""
    written_ns: tuple[int, int] = (0, 0)
    """The first and the last of their change times, which no later copy or edit can keep."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The version of each package that can change its outputs."""
    withheld: str = ""
    """That of its `Job`."""
    finished: bool = False
    reused: bool = False
    """This run found its inputs unchanged, so all the rest is of an earlier one."""
    seconds: float = 0.0
    peak_mem_mb: float = 0.0
    tally: str = ""
    news: str = ""
    warnings: list[str] = field(default_factory=list)
    retry: str = ""
    """Why it must run again although it finished."""
    error: str | None = None
    version: int = 3

    @property
    def disk_mb(self) -> float:
        return sum(size for size, _ in self.files.values()) / 1e6

    def digest_of(self, outputs: Iterable[str]) -> str:
        """Of the names and the content of these outputs' files."""
        starts = tuple(f"{output}/" for output in outputs)
        own = (
            f"{file} {one[1]}" for file, one in self.files.items() if f"{file}/".startswith(starts)
        )
        return digest(to_json(sorted(own)))

    def save(self, layout: Layout) -> None:
        """Durably: if a power cut emptied it, the job's files would pass for the user's."""
        write_bytes(layout.receipt(self.job), to_json(self, indent=1), durable=True)


def read_receipt(path: Path) -> Receipt | None:
    try:
        stored = from_json(_LONE_DIGEST.sub(rb"\1[\2]", path.read_bytes()))
        return _from_version_1(stored, path) if "sizes" in stored else Receipt(**stored)
    except (FileNotFoundError, ValueError, TypeError, KeyError):  # A damaged one proves nothing.
        return None


def all_receipts(layout: Layout) -> dict[str, Receipt]:
    receipts = map(read_receipt, sorted(layout.receipts.rglob("[!.]*.json"), key=str))
    return {receipt.job: receipt for receipt in receipts if receipt}


def _from_version_1(old: dict[str, Any], path: Path) -> Receipt:
    """It has no digests, so it shows only which files are the build's: those that have the size
    that was written, and are no newer than their job. The others get a digest that matches nothing.
    """
    root = path.parents[old["job"].count("/") + 2]
    # Snakemake dated all of a job's outputs as it ended, and an edit makes only one newer.
    holders = [date_holder(root / output) for output in old["outputs"]]
    dates = [holder.stat().st_mtime for holder in holders if holder.exists()]
    ended = max(path.stat().st_mtime, min(dates) if len(dates) > 1 else 0) + DATE_SLACK_S
    files = {}
    for name, size in old["sizes"].items():
        status = (root / name).stat() if is_editable(name) and (root / name).is_file() else None
        is_unchanged = status and status.st_size == size and status.st_mtime <= ended
        files[name] = size, file_digest(root / name) if is_unchanged else ""
    known = {key: old[key] for key in ("job", "target", "outputs", "config_file")}
    after = dict.fromkeys(old["after"], "")
    return Receipt(**known, identity={}, run="", after=after, files=files, version=1)
