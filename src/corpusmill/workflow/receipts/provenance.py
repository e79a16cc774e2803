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

from corpusmill.errors import ChangedInputError
from corpusmill.files import remove_drafts, write_bytes, write_json
from corpusmill.hashing import DIGEST_LENGTH, digest
from corpusmill.wording import count, first_few
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.libraries import libraries_of
from corpusmill.workflow.receipts.receipt import Receipt
from corpusmill.workflow.running.specs import Spec

_DIGEST = re.compile(f"[0-9a-f]{{{DIGEST_LENGTH}}}")


def save_plan(plan: Plan, config_file: Path, receipts: Iterable[Receipt]) -> None:
    layout = plan.layout
    remove_drafts(layout.drafts)
    _save_records(plan, receipts)
    write_bytes(layout.plan, to_json([replace(job, inputs={}) for job in plan.jobs], indent=1))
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


def save_users_work(plan: Plan) -> str | None:
    """Copy the edited outputs to safety, which frees them to be replaced, and say so."""
    for path, content in plan.files.items():  # These do no harm alone, so they come first.
        write_bytes(path, content, durable=True)
    for output, copy in plan.copies.items():
        content = output.read_bytes()
        if digest(content) != plan.adopted[output] or os.path.lexists(copy):
            raise ChangedInputError(str(copy if os.path.lexists(copy) else output))
        write_bytes(copy, content, durable=True)
    folder = plan.layout.corrections
    names = first_few(str(copy.relative_to(folder)) for copy in plan.copies.values())
    return (
        names
        and f"Copied {count(len(plan.copies), 'file')} that you corrected to {folder}: {names}"
    )


def make_spec(plan: Plan, job: Job, config_file: Path, with_gpus: bool, may_reuse: bool) -> Spec:
    """For a job that is about to run, with a new name for that run."""
    device = "reserved" if with_gpus and plan.config.device == "auto" else plan.config.device
    known = job.name, job.stage.target, [*job.outputs.values()], str(config_file), job.identity
    return Spec(
        function=job.stage.function,
        arguments=job.arguments,
        inputs=job.inputs,
        outputs=job.outputs,
        after=job.after,
        output_dir=plan.config.output_dir,
        device=device if job.stage.runs_network else None,
        receipt=Receipt(
            *known,
            os.urandom(8).hex(),
            dict.fromkeys(job.after, ""),
            libraries=libraries_of(job.stage),
            withheld=job.withheld,
        ),
        may_reuse=may_reuse,
    )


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
            write_bytes(plan.layout.records(name), plan.records[name]())
