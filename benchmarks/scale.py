"""How planning and building grow with the corpus."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.support import DATA, build, figure
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts import all_receipts


def run(work: Path, quick: bool) -> None:
    _dry_run(work / "plan", 2_000 if quick else 100_000)
    _growth(work, 2 if quick else 10)


def _dry_run(folder: Path, utterances: int) -> None:
    folder.mkdir()
    for number in range(utterances):
        speaker = folder / "corpus" / f"speaker{number // 100}"
        if number % 100 == 0:
            speaker.mkdir(parents=True)
            soundfile.write(folder / "quiet.flac", np.zeros(160_000), 16000)
            audio = (folder / "quiet.flac").read_bytes()
        (speaker / f"{number}.flac").write_bytes(audio)
        (speaker / f"{number}.txt").write_text(f"{'a sentence of usual length ' * 5}{number}")
    settings = {"speech": {"corpora": {"many": {"path": "corpus"}}}}
    for label in ("first", "repeated"):
        usage = build(folder, settings, "-n")
        figure(
            f"{label} dry-run, {utterances:,} utterances",
            f"{usage.seconds:.1f} s, {usage.peak_mb:.0f} MB",
        )


def _growth(work: Path, copies: int) -> None:
    (one_s, one_mb), (many_s, many_mb) = (_build_copies(work / f"x{n}", n) for n in (1, copies))
    figure(f"time, {copies} copies against 1", f"{many_s / one_s:.1f}x")
    figure(f"largest job's memory, {copies} copies against 1", f"{many_mb / one_mb:.2f}x")


def _build_copies(folder: Path, copies: int) -> tuple[float, float]:
    """Build every speech target from librispeech-hour, repeated under other speakers' names."""
    for copy in range(copies):
        for file in (DATA / "librispeech-hour").glob("*/*"):
            link = folder / "corpus" / f"{copy}-{file.parent.name}" / f"{copy}-{file.name}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    seconds = build(folder, {"speech": {"corpora": {"read": {"path": "corpus"}}}}).seconds
    receipts = all_receipts(Layout(folder / "results"))
    targets = defaultdict(list)
    for receipt in receipts:
        targets[receipt.target].append(receipt)
    figure(f"{copies} x 70 min, every speech target", f"{seconds:.0f} s")
    for target, jobs in targets.items():
        job_s = sum(job.seconds for job in jobs)
        disk_mb = sum(sum(job.sizes.values()) for job in jobs) / 1e6
        peak_mb = max(job.peak_mem_mb for job in jobs)
        figure(
            f"  {target}",
            f"{job_s:.0f} s in jobs, {disk_mb:,.0f} MB on disk, {peak_mb:.0f} MB peak",
        )
    return seconds, max(receipt.peak_mem_mb for receipt in receipts)
