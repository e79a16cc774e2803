"""Reading version 1 of the receipts, so that a folder that has them updates in place.

They cannot show that a job is fresh, so every job runs once more. They do show which files are the
build's to replace: those that have the size that was written, and are no newer than their job.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpusmill.files import DATE_SLACK_S, read_json
from corpusmill.hashing import file_digest
from corpusmill.workflow.layout import date_holder
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.ownership import is_editable, keep_copy
from corpusmill.workflow.receipts.receipt import Receipt, receipt_files


class Upgrade:
    def __init__(self, plan: Plan, known: dict[str, Receipt]) -> None:
        self._layout = plan.layout
        self.receipts: dict[str, Receipt] = {}
        """Today's form of the old receipts. A job that has been split gives several."""
        self._inherited: list[tuple[Receipt, list[str]]] = []
        makers = {output: job for job in plan.jobs for output in job.outputs.values()}
        for file in set(receipt_files(plan.layout)).difference(map(plan.layout.receipt, known)):
            if old := _converted(file, plan.config.output_dir):
                jobs = (makers[output] for output in old.outputs if output in makers)
                heirs = {job.name: _share(old, job) for job in jobs if job.name not in known}
                if heirs:
                    self._inherited.append((old, [*heirs]))
                self.receipts |= heirs or {old.job: old}

    def save(self) -> list[str]:
        """Replace the old receipts that planned jobs inherit. Another config may want the rest.

        Returns the files of which it has kept a copy: where a job has one output, nothing shows
        when Snakemake dated it, so a later date may or may not be an edit's.
        """
        doubtful = [old.outputs[0] for old, _ in self._inherited if self._is_doubtful(old)]
        for file in doubtful:
            keep_copy(self._layout, file)
        for old, heirs in self._inherited:
            for heir in heirs:
                self.receipts[heir].save(self._layout)
            if old.job not in heirs:
                self._layout.forget(old.job)
        return doubtful

    def _is_doubtful(self, old: Receipt) -> bool:
        path = self._layout.output_dir / old.outputs[0]
        if len(old.outputs) > 1 or not is_editable(old.outputs[0]) or not path.is_file():
            return False
        return path.stat().st_mtime > self._layout.receipt(old.job).stat().st_mtime + DATE_SLACK_S


def _converted(file: Path, root: Path) -> Receipt | None:
    with suppress(OSError, ValueError, KeyError, TypeError):  # Then it is no such receipt.
        old = read_json(file)
        return Receipt(
            **{key: old[key] for key in ("job", "target", "outputs", "config_file")},
            identity={},
            run="",
            after=dict.fromkeys(old["after"], ""),
            files=dict(_files(old, file, root)),
        )
    return None


def _files(old: dict[str, Any], receipt: Path, root: Path) -> Iterator[tuple[str, tuple[int, str]]]:
    """An empty digest matches no content, so a text file that has one counts as changed."""
    # Snakemake dated all of a job's outputs as it ended, and an edit makes only one newer.
    holders = [date_holder(root / output) for output in old["outputs"]]
    dates = [path.stat().st_mtime for path in holders if path.exists()]
    ended = max(receipt.stat().st_mtime, min(dates, default=0)) + DATE_SLACK_S
    for name, size in old["sizes"].items():
        status = (root / name).stat() if is_editable(name) and (root / name).is_file() else None
        is_unchanged = status and status.st_size == size and status.st_mtime <= ended
        yield name, (size, file_digest(root / name) if is_unchanged else "")


def _share(old: Receipt, job: Job) -> Receipt:
    outputs = [*job.outputs.values()]
    prefixes = tuple(f"{output}/" for output in outputs)
    files = {name: facts for name, facts in old.files.items() if f"{name}/".startswith(prefixes)}
    return replace(old, job=job.name, outputs=outputs, files=files)
