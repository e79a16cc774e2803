"""Reading version 1 of the receipts, so that a folder that has them updates in place.

Such a receipt has only the sizes of its files, and the digest of its job's spec, which holds the
arguments. A job whose arguments are the same now is not run again.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpusmill.files import read_json
from corpusmill.formats.rejections import read_rejections
from corpusmill.hashing import digest, file_digest
from corpusmill.workflow.jobs import Job
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.ownership import is_editable
from corpusmill.workflow.plan import Plan
from corpusmill.workflow.receipts import Receipt, receipt_files

_DATE_SLACK_S = 2.0  # Some file systems keep dates no finer than this.


def upgraded_receipts(plan: Plan, known: dict[str, Receipt]) -> dict[str, Receipt]:
    """Today's form of the old receipts, of which a job that has been split gives several."""
    layout = plan.layout
    readable = set(map(layout.receipt, known))
    old = [_converted(file, plan) for file in receipt_files(layout) if file not in readable]
    makers = {output: job for job in plan.jobs for output in job.outputs.values()}
    upgraded: dict[str, Receipt] = {}
    for receipt in filter(None, old):
        heirs = {
            makers[output].name: makers[output] for output in receipt.outputs if output in makers
        }
        if not heirs:
            upgraded[receipt.job] = receipt
        for job in heirs.values():
            upgraded[job.name] = _inherited(job, receipt, layout)
    return {name: receipt for name, receipt in upgraded.items() if name not in known}


def save_upgraded(plan: Plan, upgraded: dict[str, Receipt]) -> None:
    """Store the planned jobs' receipts, and delete those that they replace."""
    layout = plan.layout
    planned = [upgraded[job.name] for job in plan.jobs if job.name in upgraded]
    inherited = {output for receipt in planned for output in receipt.outputs}
    for receipt in planned:
        receipt.save(layout)
    for file in receipt_files(layout) if planned else ():
        if (old := _read(file)) and inherited.intersection(old["outputs"]):
            for path in (file, layout.spec(old["job"]), layout.log(old["job"])):
                path.unlink(missing_ok=True)


def _read(file: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        if isinstance(old := read_json(file), dict) and "sizes" in old:
            return old
    return None


def _converted(file: Path, plan: Plan) -> Receipt | None:
    """The digest of the spec stands for the run, as the jobs that followed recorded it."""
    if not (old := _read(file)):
        return None
    spec = _spec_of(old["job"], old["digest"], plan.layout)
    return Receipt(
        **{key: old[key] for key in ("job", "target", "outputs", "config_file", "seconds")},
        identity={},
        run=old["digest"] or "",
        after=spec["after"] if spec else dict.fromkeys(old.get("after", ()), ""),
        files=dict(_files(old, file, plan.config.output_dir)),
        finished=bool(old["digest"]),
        peak_mem_mb=old["peak_mem_mb"],
    )


def _files(old: dict[str, Any], receipt: Path, root: Path) -> Iterator[tuple[str, tuple[int, str]]]:
    """A text file that has its size, and is no newer than the job's end, is taken as unchanged."""
    # Snakemake dated all of a job's outputs as it ended, and a folder by a file inside it.
    stamps = [
        root / o / ".snakemake_timestamp" if (root / o).is_dir() else root / o
        for o in old["outputs"]
    ]
    dates = [path.stat().st_mtime for path in stamps if path.exists()]
    ended = max(receipt.stat().st_mtime, min(dates, default=0)) + _DATE_SLACK_S
    for name, size in old["sizes"].items():
        status = (root / name).stat() if is_editable(name) and (root / name).is_file() else None
        is_unchanged = status and status.st_size == size and status.st_mtime <= ended
        yield name, (size, file_digest(root / name) if is_unchanged else "")


def _inherited(job: Job, receipt: Receipt, layout: Layout) -> Receipt:
    outputs = [*job.outputs.values()]
    prefixes = tuple(f"{output}/" for output in outputs)
    files = {
        name: facts for name, facts in receipt.files.items() if f"{name}/".startswith(prefixes)
    }
    identity = job.identity if job.name == receipt.job and _is_same(job, receipt, layout) else {}
    return replace(receipt, job=job.name, outputs=outputs, files=files, identity=identity)


def _is_same(job: Job, receipt: Receipt, layout: Layout) -> bool:
    if not (spec := _spec_of(receipt.job, receipt.run, layout)):
        return False
    watched = {key: value for key, value in job.arguments.items() if key in job.identity}
    identity = json.dumps(job.identity)
    # These rejections hold the corpus's path, and some may have been the machine's doing.
    lists = (layout.output_dir / name for name in receipt.files if name.endswith("/rejected.tsv"))
    return (
        spec["stage"]["version"] == job.stage.version
        and (spec["output_dir"] == str(layout.output_dir) or not job.stage.holds_paths)
        and {key: value for key, value in spec["arguments"].items() if value is not None} == watched
        and all(source.split()[-1] in identity for source in spec["sources"])
        and all(file.is_file() and not read_rejections(file) for file in lists)
    )


def _spec_of(job: str, spec_digest: str | None, layout: Layout) -> dict[str, Any] | None:
    with suppress(FileNotFoundError):
        if digest(content := layout.spec(job).read_bytes()) == spec_digest:
            return json.loads(content)
    return None
