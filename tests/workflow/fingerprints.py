"""A record of what each stage writes for a small build, beside its code version.

After raising a stage's version, renew the record: python -m tests.workflow.fingerprints
"""

import gzip
import hashlib
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import llvmlite.binding

from corpusmill.workflow.jobs import load_jobs
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts import read_receipt
from tests.support import ROOT
from tests.workflow.corpus import small_project

RECORD = Path(__file__).with_name("fingerprints.json")
TARGETS = ["features", "tokenizers", "words", "egs", "splice", "mlm"]
# These do no floating-point arithmetic, so they write the same bytes on every processor.
PORTABLE = {"index_features", "count_words", "sample_text", "index_spliced", "list_rejections"}


def arithmetic() -> str:
    """What the last bits of a sum depend on: the processor's instructions, and the libraries."""
    processor = llvmlite.binding.get_host_cpu_features().flatten()
    libraries = (ROOT / "envs/requirements.txt").read_text()
    return hashlib.sha256((processor + libraries).encode()).hexdigest()[:16]


def take_fingerprints(scratch: Path) -> dict:
    # Outputs hold absolute paths, and offsets that count their bytes, so fix the path's length.
    folder = Path(os.fsdecode(bytes(scratch / "x").ljust(200, b"x")))
    project = small_project(folder, rounds=1)
    project.settings["device"] = "cpu"
    project.settings["tokenizers"]["kinds"].append("sentencepiece")
    project.settings["speech"]["egs"] = {"shuffle": True, "valid_speakers": 1}
    project.settings["text"]["parsed"] = {"write": True}
    project.build(*TARGETS)
    layout, versions, hashes = Layout(project.results), {}, {}
    follows = defaultdict(set)
    for job in load_jobs(layout.plan):
        if receipt := read_receipt(layout.receipt(job.spec.name)):
            versions[job.spec.stage.rule] = job.spec.stage.version
            follows[job.spec.stage.rule] |= {name.partition("/")[0] for name in job.spec.after}
            running = hashes.setdefault(job.spec.stage.rule, hashlib.sha256())
            for file in sorted(receipt.sizes):
                content = (project.results / file).read_bytes()
                content = gzip.decompress(content) if file.endswith(".gz") else content
                # Without the folder's path, or the quotes that a command may put around it.
                running.update(
                    file.encode() + content.replace(bytes(folder), b"").replace(b"'", b"")
                )
    stages = {rule: [versions[rule], hashes[rule].hexdigest()[:16]] for rule in versions}
    return {"arithmetic": arithmetic(), "stages": stages, "follows": follows}


def unversioned_change(recorded: dict, taken: dict) -> str | None:
    """The first stage whose output changed while its version, and those it follows, did not."""
    comparable = taken["stages"] if taken["arithmetic"] == recorded["arithmetic"] else PORTABLE
    excused = set()
    for rule, (version, fingerprint) in taken["stages"].items():
        old_version, old_fingerprint = recorded["stages"].get(rule, (None, None))
        if version != old_version or excused & taken["follows"][rule]:
            excused.add(rule)
        elif fingerprint != old_fingerprint and rule in comparable:
            return rule
    return None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        taken = take_fingerprints(Path(scratch).resolve())
    if RECORD.exists() and (rule := unversioned_change(json.loads(RECORD.read_text()), taken)):
        sys.exit(f"The output of {rule} has changed. Raise its Stage's version first.")
    del taken["follows"]
    RECORD.write_text(json.dumps(taken, indent=1) + "\n")
