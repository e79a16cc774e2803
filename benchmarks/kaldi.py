"""The Kaldi commands against Kaldi's programs and `cp`, whole command against whole command.

The features are Gaussian noise of 40 dimensions, in utterances of 2 to 9 seconds, with a context of
5 frames on each side. At full size it needs 11 GB of free disk.
"""

import filecmp
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.support import BIN, Usage, figure, measure, peer
from corpusmill.formats.alignments import encode_pdfs
from corpusmill.kaldi.cursor import BINARY_MARK, sized_int
from corpusmill.kaldi.matrices import matrix_header

DIM = 40
CONTEXT = ("--left-context=5", "--right-context=5")
EGS_BYTES_PER_FRAME = {1: 890, 8: 150}
SPLICED_BYTES_PER_FRAME = 11 * DIM * 4
PROGRAMS = {
    "get-egs": "nnet-get-egs",
    "relabel-egs": "nnet-relabel-egs",
    "splice-feats": "splice-feats",
}


def run(work: Path, quick: bool) -> None:
    kaldi, size_mb, repeats = peer("kaldi"), 50 if quick else 500, 1 if quick else 3
    for frames in (1, 8):
        write_tables(work, size_mb * 10**6 // EGS_BYTES_PER_FRAME[frames])
        cutting = [*CONTEXT, f"--num-frames={frames}", "ark:feats", "ark:post"]
        compare(work, kaldi, f"{frames}-frame egs", "get-egs", cutting, repeats).rename(
            work / "egs"
        )
        compare(work, kaldi, f"{frames}-frame egs", "relabel-egs", ["ark:ali", "ark:egs"], repeats)
    compare_memory(work, cutting, size_mb)
    for name in ("egs", "ours"):
        (work / name).unlink()
    write_tables(work, 10 * size_mb * 10**6 // SPLICED_BYTES_PER_FRAME)
    compare(work, kaldi, "11 frames", "splice-feats", [*CONTEXT, "ark:feats"], repeats).unlink()


def write_tables(work: Path, frames: int) -> None:
    """Features, their posteriors, and other alignments to relabel with."""
    random = np.random.default_rng(0)
    cells = np.dtype([("size", "u1"), ("value", "<i4")])
    with (
        (work / "feats").open("wb") as feats,
        (work / "post").open("wb") as post,
        (work / "ali").open("wb") as ali,
    ):
        for number, length in enumerate(random.integers(200, 901, frames // 550).tolist()):
            key = f"speaker{number // 100:03}-{number:05} ".encode()
            values = 3 * random.standard_normal((length, DIM), np.float32)
            feats.write(key + BINARY_MARK + matrix_header(length, DIM) + values.tobytes())
            pairs = np.full((length, 3), np.array((4, 1), cells))
            pairs["value"][:, 1] = random.integers(3000, size=length)
            pairs["value"][:, 2] = np.float32(1).view(np.int32)
            post.write(key + BINARY_MARK + sized_int(length) + pairs.tobytes())
            ali.write(key + encode_pdfs(random.integers(3000, size=length)))


def compare(
    work: Path, kaldi: Path | None, what: str, command: str, inputs: Sequence[str], repeats: int
) -> Path:
    """Print the median times, and return our output."""
    ours, other = work / "ours", work / "other"
    mine = median(ours, repeats, BIN / "corpusmill", command, *inputs, "ark:ours")
    label = f"{command}, {what}, {ours.stat().st_size / 1e6:.0f} MB"
    figure(label, f"{mine.seconds:.2f} s ({mine.cpu_seconds:.2f} s of CPU)")
    if kaldi:
        theirs = median(other, repeats, kaldi / PROGRAMS[command], *inputs, "ark:other")
        same = "same" if filecmp.cmp(ours, other, shallow=False) else "DIFFERENT"
        figure(
            f"  Kaldi's {PROGRAMS[command]}",
            f"{theirs.seconds:.2f} s ({theirs.cpu_seconds:.2f} s of CPU): "
            f"{theirs.seconds / mine.seconds:.2f} times ours, {same} bytes",
        )
    copy = median(other, repeats, "cp", ours, other)
    figure(
        "  cp of the output", f"{copy.seconds:.2f} s: {copy.seconds / mine.seconds:.2f} times ours"
    )
    other.unlink()
    return ours


def median(output: Path, repeats: int, *command: object) -> Usage:
    runs = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        runs.append(measure(*command, cwd=output.parent))
    return sorted(runs, key=lambda usage: usage.seconds)[repeats // 2]


def compare_memory(work: Path, cutting: Sequence[str], size_mb: int) -> None:
    """Read the same input once and ten times over, so that the alignments stay as they are."""
    *options, _, post = cutting
    for command, before, name, after in [
        ("get-egs", options, "feats", [post]),
        ("relabel-egs", ["ark:ali"], "egs", []),
    ]:
        peaks = []
        for copies in (1, 10):
            tables = [f"ark:cat {f'{name} ' * copies}|", *after, "ark:/dev/null"]
            peaks.append(measure(BIN / "corpusmill", command, *before, *tables, cwd=work).peak_mb)
        figure(
            f"{command}, peak memory at {size_mb} and {10 * size_mb} MB of egs",
            f"{peaks[0]:.0f} MB and {peaks[1]:.0f} MB",
        )
