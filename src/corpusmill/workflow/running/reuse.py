"""Stopping a rebuild at equal bytes: a job whose inputs are as they were takes its outputs back."""

from dataclasses import replace
from pathlib import Path

from corpusmill.hashing import file_digest
from corpusmill.workflow.receipts.receipt import Receipt, read_receipt
from corpusmill.workflow.running.specs import Spec


def input_digests(spec: Spec) -> dict[str, str]:
    """For `Receipt.after`, from the receipts of the jobs that wrote them."""
    receipts = {name: read_receipt(spec.layout.receipt(name)) for name in spec.after}
    return {name: one.digest_of(spec.after[name]) if one else "" for name, one in receipts.items()}


def reusable(spec: Spec) -> Receipt | None:
    """The last run's receipt, if this run would write the same."""
    last = read_receipt(spec.layout.receipt(spec.receipt.job)) if spec.may_reuse else None
    is_whole = last and last.finished and all(spec.aside(one).exists() for one in last.outputs)
    return last if last and is_whole and last.after == input_digests(spec) else None


def is_intact(spec: Spec, last: Receipt | None) -> bool:
    """Whether the outputs that were set aside still have the content that was written."""
    files = (
        (Path(f"{spec.aside(output)}{file.removeprefix(output)}"), digest)
        for output in spec.outputs.values()
        for file, (_, digest) in (last.files.items() if last else ())
        if f"{file}/".startswith(f"{output}/")
    )
    return bool(last and last.files) and all(p.is_file() and file_digest(p) == d for p, d in files)


def take_back(spec: Spec, last: Receipt) -> None:
    for output in last.outputs:
        spec.aside(output).replace(spec.output_dir / output)
    new = spec.receipt
    last = replace(last, run=new.run, config_file=new.config_file, withheld=new.withheld)
    replace(last, reused=True, news="").save(spec.layout)
