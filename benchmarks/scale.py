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
from corpusmill.hashing import stable_int
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import all_receipts
from tests.corpora.writing import WRITERS, Said, write

_MANIFESTS = ("table", "nemo", "kaldi", "lhotse")
_TRANSCRIPTS_IN = {"table": "metadata.csv", "kaldi": "text", "lhotse": "supervisions.jsonl"}


def run(work: Path, quick: bool) -> None:
    demo = measure(*RUN, "corpusmill", "demo", "demo", "--cores", 2, cwd=work)
    figure("the demo", f"{demo.seconds:.0f} s")
    _one_sentence(work / "sentence", 1 if quick else 5)
    _dry_runs(work / "plan", 2_000 if quick else 100_000, _silence(10, "FLAC"), _MANIFESTS)
    # Only the first dry-run opens the audio, so a million files may as well be quick to read.
    _dry_runs(work / "million", 5_000 if quick else 1_000_000, _silence(0.1, "WAV"), ())
    _growth(work, 2 if quick else 10)
    for copies in (1,) if quick else (1, 10):
        _one_more_recording(work / f"added{copies}", copies)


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
    time.sleep(DATE_SLACK_S)  # Files as new as these would be read again.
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
        edits = []
        for number in range(3):
            _correct(corpus[number], path, format)
            edits.append(plan())
        edited = sorted(edits, key=attrgetter("seconds"))[1]
        against = f"{edited.seconds / usual.seconds:.2f}x"
        figure("  after one transcript is corrected", f"{_described(edited)}: {against}")
    shutil.rmtree(folder)


def _correct(said: Said, path: Path, format: str) -> None:
    if format == "folder":
        path = said.audio.with_suffix(".txt")
    elif path.is_dir():
        path /= _TRANSCRIPTS_IN[format]
    path.write_bytes(path.read_bytes().replace(said.text.encode(), b"a corrected transcript", 1))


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


def _one_more_recording(folder: Path, copies: int) -> None:
    """Nothing is frozen, and the recording is one that the aligner does not learn from."""
    links = _link_copies(folder, copies)
    late = max(
        links, key=lambda link: stable_int(0, "read", link.stem)
    )  # Last in the sample's order.
    held_back = [link.rename(folder / link.name) for link in links if link.stem == late.stem]
    settings = {"speech": {"corpora": {"read": {"path": "corpus"}}, "shard_size": 60}}
    first_s = build(folder, settings).seconds
    for link in held_back:
        link.rename(late.with_name(link.name))
    again_s = build(folder, settings).seconds
    label = f"one more recording among {copies} x 70 min, in shards of 60"
    figure(label, f"{again_s:.1f} s after {first_s:.1f} s ({again_s / first_s:.2f})")
    shutil.rmtree(folder)


def _link_copies(folder: Path, copies: int) -> list[Path]:
    """librispeech-hour, repeated under other speakers' names."""
    links = []
    for copy in range(copies):
        for file in (DATA / "librispeech-hour").glob("*/*"):
            links.append(folder / "corpus" / f"{copy}-{file.parent.name}" / f"{copy}-{file.name}")
            links[-1].parent.mkdir(parents=True, exist_ok=True)
            links[-1].symlink_to(file)
    return links


def _build_copies(folder: Path, copies: int) -> tuple[float, float]:
    """Build every speech target."""
    _link_copies(folder, copies)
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
