"""Which jobs must run. Digests decide, and never the dates of files."""

import os
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path

from corpusmill.workflow.jobs import Job, Spec, is_issued
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts import Receipt, read_receipt


def settle(jobs: list[Job], parents: dict[str, list[str]]) -> list[Job]:
    """Give each spec the digests of the jobs whose outputs it reads, and judge it by its receipt.

    So a change makes all that follows it stale, while a lost output makes only its own job so.
    """
    named = {job.spec.name: job for job in jobs}
    for name in TopologicalSorter(parents).static_order():
        after = {parent: named[parent].spec.digest for parent in parents[name]}
        named[name] = _judged(named[name], after)
    return list(named.values())


def _judged(job: Job, after: dict[str, str]) -> Job:
    receipt = read_receipt(Layout(job.spec.output_dir).receipt(job.spec.name))
    spec = replace(job.spec, after=after, take=receipt.take if receipt else "")
    if receipt and _is_fresh(spec, receipt):
        return replace(job, spec=spec, stale=False)
    take = "" if spec.stage.repeatable else os.urandom(8).hex()
    return replace(job, spec=replace(spec, take=take), stale=True)


def _is_fresh(spec: Spec, receipt: Receipt) -> bool:
    """Whether the job finished with this very spec, and all that it wrote is still there."""
    if receipt.digest != spec.digest or not is_issued(spec):
        return False
    root = str(spec.output_dir)  # A Path for each of a corpus's TextGrids would take seconds.
    try:
        sizes = {file: os.stat(f"{root}/{file}").st_size for file in receipt.sizes}  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return False
    return sizes == receipt.sizes and all(Path(root, path).exists() for path in receipt.outputs)
