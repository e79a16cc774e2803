"""The planners' estimates of time, memory and disk, beside what the jobs took."""

import shutil
from collections import defaultdict
from pathlib import Path

from benchmarks.support import DATA, build, figure
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.plan import load_plan
from corpusmill.workflow.receipts.receipt import all_receipts


def run(work: Path, quick: bool) -> None:
    speech = DATA / ("timit-sample/corpus" if quick else "librispeech-hour")
    text = shutil.copytree(DATA / "kinyarwanda-sentences", work / "text")
    settings = {
        "device": "cpu",
        "speech": {
            "corpora": {"read": {"path": str(speech)}},
            "align": {"rounds": 1},
            "egs": {"shuffle": True},
        },
        "text": {"corpora": {"raw": {"path": str(text)}}, "parsed": {"write": True}},
    }
    # The rates are for one core, with the kernels compiled.
    build(
        work / "warm",
        {"speech": {"corpora": {"demo": {"path": str(DATA / "timit-sample/corpus")}}}},
        "words",
    )
    build(work, settings, "--max-threads", "1")
    _compare(work / "results")


def _compare(results: Path) -> None:
    receipts = all_receipts(Layout(results))
    by_rule = defaultdict(list)
    for job in load_plan(results).jobs:
        if receipt := receipts.get(job.name):
            took = Cost(receipt.peak_mem_mb, receipt.seconds, receipt.disk_mb)
            by_rule[job.stage.rule].append((took, job.cost))
    for rule, pairs in by_rule.items():
        took, planned = max(pairs, key=lambda pair: pair[0].seconds)
        figure(
            f"{rule}, taken of estimated",
            f"{took.seconds:.1f} of {planned.seconds:.1f} s, "
            f"{took.mem_mb:.0f} of {planned.mem_mb:.0f} MB of memory, "
            f"{took.disk_mb:.1f} of {planned.disk_mb:.1f} MB of disk",
        )
    everything = [pair for pairs in by_rule.values() for pair in pairs]
    worst = max(took.mem_mb / planned.mem_mb for took, planned in everything)
    figure("the largest share of its memory that a job used", f"{worst:.0%}")
    for name in ("seconds", "disk_mb"):
        took, planned = (
            sum(getattr(cost, name) for cost in side) for side in zip(*everything, strict=True)
        )
        figure(f"all jobs' {name}, as a share of the estimate", f"{took / planned:.0%}")
