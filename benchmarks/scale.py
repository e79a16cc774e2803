"""How planning and building grow with the corpus."""

import io
import os
import shutil
import time
from collections import defaultdict
from functools import partial
from operator import attrgetter
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from benchmarks.support import DATA, ROOT, RUN, Usage, build, dry_run, figure, measure
from corpusmill.files import DATE_SLACK_S
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import all_receipts
from tests.corpora.writing import WRITERS, Said, write

_MANIFESTS = ("table", "nemo", "kaldi", "lhotse")


def run(work: Path, quick: bool) -> None:
    demo = measure(*RUN, "corpusmill", "demo", "demo", "--cores", 2, cwd=work)
    figure("the demo", f"{demo.seconds:.0f} s")
    _one_sentence(work / "sentence", 1 if quick else 5)
    _dry_runs(work / "plan", 2_000 if quick else 100_000, _silence(10, "FLAC"), _MANIFESTS)
    # Only the first dry-run opens the audio, so a million files may as well be quick to read.
    _dry_runs(work / "million", 5_000 if quick else 1_000_000, _silence(0.1, "WAV"), ())
    _growth(work, 2 if quick else 10)


def _one_sentence(folder: Path, repeats: int) -> None:
    """In turns with a workflow of one empty job, so that both meet the same machine."""
    speech, align = ROOT / "demo/speech", (*RUN, "corpusmill", "align", "--no-report")
    for file in speech.glob("john/john-01.*"):
        write(folder / "one" / file.name, file.read_bytes())
    write(folder / "Empty.smk", 'rule empty:\n    output: "empty"\n    shell: "touch {output}"\n')
    measure(*align, speech, "trained", cwd=folder)
    ours, empty = [], []
    for number in range(repeats):
        model = ("--model", "trained/speech/aligner")
        ours.append(measure(*align, "one", f"aligned{number}", *model, cwd=folder).seconds)
        empty.append(measure(*RUN, "snakemake", "-Fc2", "-s", "Empty.smk", cwd=folder).seconds)
    ours_s, empty_s = median(ours), median(empty)
    figure("Snakemake's workflow of one empty job", f"{empty_s:.1f} s")
    figure("one sentence with a saved aligner", f"{ours_s:.1f} s ({ours_s / empty_s:.2f}x)")


def _dry_runs(
    folder: Path, utterances: int, audio: tuple[str, bytes], manifests: tuple[str, ...]
) -> None:
    """The manifests name the folder's audio, so only the first dry-run has to hash it."""
    corpus = _write_folder(folder / "corpus", utterances, *audio)
    paths = {"folder": folder / "corpus"}
    paths |= {name: WRITERS[name](folder / name, corpus) for name in manifests}
    write(folder / "Nothing.smk", "rule nothing:\n    input: []\n")
    os.sync()  # Or the first runs would share the machine with the writing.
    time.sleep(DATE_SLACK_S)  # No plan is kept of files as new as these.
    for format, path in paths.items():
        settings = {"speech": {"corpora": {"many": {"path": str(path), "format": format}}}}
        plan = partial(dry_run, folder, settings)
        figure(f"first dry-run, {utterances:,} utterances, {format}", _described(plan()))
        empty = partial(measure, *RUN, "snakemake", "-n", "-s", "Nothing.smk", cwd=folder)
        ours, theirs = zip(*((plan(), empty()) for _ in range(3)), strict=True)
        usual, empty_s = (
            sorted(ours, key=attrgetter("seconds"))[1],
            median(u.seconds for u in theirs),
        )
        against = f"{usual.seconds / empty_s:.1f}x an empty workflow's {empty_s:.1f} s"
        figure("  repeated", f"{_described(usual)}: {against}")
        if format == "folder":
            corpus[0].audio.with_suffix(".txt").write_text("a corrected transcript")
            figure("  after one transcript is corrected", _described(plan()))
    shutil.rmtree(folder)


def _described(usage: Usage) -> str:
    return f"{usage.seconds:.1f} s, {usage.peak_mb:,.0f} MB"


def _silence(seconds: float, format: str) -> tuple[str, bytes]:
    soundfile.write(audio := io.BytesIO(), np.zeros(int(16000 * seconds)), 16000, format=format)
    return format.lower(), audio.getvalue()


def _write_folder(folder: Path, utterances: int, suffix: str, audio: bytes) -> list[Said]:
    corpus = []
    for number in range(utterances):
        speaker, text = f"speaker{number // 100}", f"{'a sentence of usual length ' * 5}{number}"
        path = write(folder / speaker / f"{number}.{suffix}", audio)
        path.with_suffix(".txt").write_text(text)
        corpus.append(Said(path.stem, speaker, text, path))
    return corpus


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
    receipts = all_receipts(Layout(folder / "results")).values()
    targets = defaultdict(list)
    for receipt in receipts:
        targets[receipt.target].append(receipt)
    figure(f"{copies} x 70 min, every speech target", f"{seconds:.0f} s")
    for target, jobs in targets.items():
        job_s = sum(job.seconds for job in jobs)
        disk_mb = sum(job.disk_mb for job in jobs)
        peak_mb = max(job.peak_mem_mb for job in jobs)
        figure(
            f"  {target}",
            f"{job_s:.0f} s in jobs, {disk_mb:,.0f} MB on disk, {peak_mb:.0f} MB peak",
        )
    return seconds, max(receipt.peak_mem_mb for receipt in receipts)
