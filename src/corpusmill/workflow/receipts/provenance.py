"""What a build writes under provenance/ before its first job: the plan, records and specs."""

import os
import platform
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

from pydantic_core import to_json

from corpusmill.files import remove_drafts, write_bytes, write_json
from corpusmill.hashing import DIGEST_LENGTH
from corpusmill.workflow.planning.jobs import Job, job_name
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.receipt import Receipt
from corpusmill.workflow.running.specs import Spec

_DIGEST = re.compile(f"[0-9a-f]{{{DIGEST_LENGTH}}}")


def save_plan(plan: Plan, config_file: Path, receipts: Iterable[Receipt]) -> None:
    layout = plan.layout
    remove_drafts(layout.drafts)
    _save_records(plan, receipts)
    write_bytes(layout.plan, to_json([replace(job, inputs={}) for job in plan.jobs], indent=1))
    if plan.carving:
        write_bytes(layout.carving, to_json(plan.carving, indent=1))
    packages = {package.name: package.version for package in distributions() if package.name}
    provenance = {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config_file": str(config_file),
        "config": plan.config.model_dump(mode="json"),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": dict(sorted(packages.items())),
    }
    write_json(layout.build, provenance)


def make_specs(
    plan: Plan, jobs: list[Job], receipts: dict[str, Receipt], config_file: Path, with_gpus: bool
) -> list[Spec]:
    """A spec for each job that is about to run, with a new name for that run."""
    runs = {name: receipt.run for name, receipt in receipts.items()}
    runs |= {job.name: os.urandom(8).hex() for job in jobs}
    device = "reserved" if with_gpus and plan.config.device == "auto" else plan.config.device
    named = {job.name: job for job in plan.jobs}

    def blank_receipt(job: Job) -> Receipt:
        return Receipt(
            job.name, job.stage.target, [*job.outputs.values()], str(config_file), {}, "", {}
        )

    def spec_of(job: Job) -> Spec:
        after = {name: runs.get(name, "") for name in job.after}
        receipt = replace(
            blank_receipt(job), identity=job.identity, run=runs[job.name], after=after
        )
        later = named.get(job_name(job.stage.stands_in_for or "", job.wildcards))
        return Spec(
            function=job.stage.function,
            arguments=job.arguments,
            inputs=job.inputs,
            outputs=job.outputs,
            output_dir=plan.config.output_dir,
            device=device if job.stage.runs_network else None,
            receipt=receipt,
            stands_in_for=blank_receipt(later) if later else None,
        )

    return [*map(spec_of, jobs)]


def _save_records(plan: Plan, receipts: Iterable[Receipt]) -> None:
    """Those that a receipt refers to stay, so that a dry-run can name what has changed since."""
    referred = set(_DIGEST.findall(to_json([receipt.identity for receipt in receipts]).decode()))
    for file in plan.layout.records("*").parent.glob("*.json"):
        if _DIGEST.fullmatch(file.stem) and not (
            file.stem in plan.records or file.stem in referred
        ):
            file.unlink()
    for name in plan.records:
        if not plan.layout.records(name).exists():
            write_bytes(plan.layout.records(name), plan.records[name])
