"""Time, memory and disk per stage, from the receipts that jobs leave."""

from dataclasses import dataclass
from pathlib import Path

from corpusmill.workflow.receipts.receipt import read_receipt


@dataclass
class Usage:
    target: str
    rule: str
    jobs: int = 0
    seconds: float = 0.0
    """Summed over the jobs, which may have run side by side or in earlier builds."""
    peak_mem_mb: float = 0.0
    """Of the largest job."""
    disk_mb: float = 0.0

    def add(self, other: "Usage") -> None:
        self.jobs += other.jobs
        self.seconds = round(self.seconds + other.seconds, 2)
        self.peak_mem_mb = max(self.peak_mem_mb, other.peak_mem_mb)
        self.disk_mb = round(self.disk_mb + other.disk_mb, 6)


def usage_by_rule(receipts: list[Path]) -> list[Usage]:
    """A planned job that no target needed has not run, and has no receipt."""
    rules: dict[str, Usage] = {}
    for receipt in filter(None, map(read_receipt, receipts)):
        target, rule = receipt.target, receipt.job.partition("/")[0]
        job = Usage(target, rule, 1, receipt.seconds, receipt.peak_mem_mb, receipt.disk_mb)
        rules.setdefault(rule, Usage(target, rule)).add(job)
    return list(rules.values())


def usage_by_target(rules: list[Usage]) -> list[Usage]:
    targets: dict[str, Usage] = {}
    for usage in rules:
        targets.setdefault(usage.target, Usage(usage.target, "")).add(usage)
    return list(targets.values())
