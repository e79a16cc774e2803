"""The Kaldi commands against Kaldi's programs and `cp`, whole command against whole command.

The features are Gaussian noise of 40 dimensions, with a context of 5 frames on each side. Keys vary
in length as LibriSpeech's do, and utterances have 300 to 700 frames. Each time is the median of
five runs, made in turn with Kaldi's. At full size it needs 6 GB of free disk.
"""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.support import RUN, Usage, figure, measure, peer
from corpusmill.formats.alignments import encode_pdfs
from corpusmill.formats.arrays import Ints, offsets_of
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK, sized_int
from corpusmill.formats.kaldi.tables.matrices import matrix_header

CORPUSMILL = (*RUN, "corpusmill")
DIM, PDFS = 40, 3000
TABLES = ("feats", "post", "soft", "ali")
CUT_FROM = ("ark:feats", "ark:post")
CONTEXT = ("--left-context=5", "--right-context=5")
EGS_BYTES_PER_FRAME = {1: 890, 8: 150}
SPLICED_BYTES_PER_FRAME = 11 * DIM * 4
PROGRAMS = {
    "get-egs": "nnet-get-egs",
    "relabel-egs": "nnet-relabel-egs",
    "splice-feats": "splice-feats",
}


def run(work: Path, quick: bool) -> None:
    kaldi, size_mb, repeats = peer("kaldi"), 50 if quick else 500, 1 if quick else 5
    for frames in (1, 8):
        what, cutting = f"{frames}-frame egs", [*CONTEXT, f"--num-frames={frames}", *CUT_FROM]
        write_tables(work, size_mb * 10**6 // EGS_BYTES_PER_FRAME[frames])
        compare(work, kaldi, what, "get-egs", cutting, repeats).rename(work / "egs")
        compare(work, kaldi, what, "relabel-egs", ["ark:ali", "ark:egs"], repeats)
    compare_memory(work, cutting, size_mb)
    compare_other_egs(work, kaldi, cutting, repeats)
    for name in ("egs", "out"):
        (work / name).unlink()
    write_tables(work, 4 * size_mb * 10**6 // SPLICED_BYTES_PER_FRAME)
    compare(work, kaldi, "11 frames", "splice-feats", [*CONTEXT, "ark:feats"], repeats).unlink()


def write_tables(work: Path, frames: int) -> None:
    """Features, their hard and soft posteriors, and other alignments to relabel with."""
    random = np.random.default_rng(0)
    lengths = random.integers(300, 701, frames // 300)
    with ExitStack() as stack:
        files = [stack.enter_context((work / name).open("wb")) for name in TABLES]
        for number, length in enumerate(lengths[lengths.cumsum() <= frames].tolist()):
            key = f"{random.integers(9000)}-{random.integers(300_000)}-{number} ".encode()
            values = 3 * random.standard_normal((length, DIM), np.float32)
            objects = [
                BINARY_MARK + matrix_header(length, DIM) + values.tobytes(),
                posteriors(np.ones(length, int), random),
                posteriors(random.integers(1, 4, length), random),
                encode_pdfs(random.integers(PDFS, size=length)),
            ]
            for file, content in zip(files, objects, strict=True):
                file.write(key + content)


def posteriors(counts: Ints, random: np.random.Generator) -> bytes:
    """Each frame shares a weight of 1 among `counts` labels."""
    weights = np.repeat(1 / counts, counts).astype("<f4").view("<i4")
    pairs = np.column_stack([random.integers(PDFS, size=len(weights)), weights])
    numbers = np.insert(pairs.ravel(), 2 * offsets_of(counts)[:-1], counts)
    cells = np.rec.fromarrays([np.full(len(numbers), 4), numbers], formats="u1,<i4")
    return BINARY_MARK + sized_int(len(counts)) + cells.tobytes()


def compare_other_egs(work: Path, kaldi: Path | None, cutting: Sequence[str], repeats: int) -> None:
    """Relabel the other kinds of input that recipes have."""

    def make(*arguments: str) -> None:
        measure(*CORPUSMILL, *arguments, cwd=work)

    def relabel(what: str, table: str) -> Path:
        return compare(work, kaldi, what, "relabel-egs", ["ark:ali", table], repeats)

    make("get-egs", *cutting, "ark,scp:egs,egs.scp")
    relabel("from a script file", "scp:egs.scp")
    lines = (work / "egs.scp").read_bytes().splitlines(keepends=True)
    Random(0).shuffle(lines)
    (work / "egs.scp").write_bytes(b"".join(lines))
    relabel("from a shuffled script file", "scp:egs.scp").replace(work / "egs")
    relabel("shuffled", "ark:egs")
    make("get-egs", *cutting[:-1], "ark:soft", "ark:egs")
    relabel("soft labels", "ark:egs")


def compare(
    work: Path, kaldi: Path | None, what: str, command: str, inputs: Sequence[str], repeats: int
) -> Path:
    """Print the median times of runs made in turn, and return our output."""
    output, their_runs, our_runs, expected = work / "out", [], [], b""
    for _ in range(repeats):
        if kaldi:
            their_runs.append(timed(output, kaldi / PROGRAMS[command], *inputs, "ark:out"))
            expected = expected or digest(output)
        our_runs.append(timed(output, *CORPUSMILL, command, *inputs, "ark:out"))
    ours = median(our_runs)
    label = f"{command}, {what}, {output.stat().st_size / 1e6:.0f} MB"
    figure(label, f"{ours.seconds:.2f} s ({ours.cpu_seconds:.2f} s of CPU)")
    if kaldi:
        theirs = median(their_runs)
        same = "same" if digest(output) == expected else "DIFFERENT"
        figure(
            f"  Kaldi's {PROGRAMS[command]}",
            f"{theirs.seconds:.2f} s ({theirs.cpu_seconds:.2f} s of CPU): "
            f"{theirs.seconds / ours.seconds:.2f} times ours, {same} bytes",
        )
    copy = timed(work / "copy", "cp", output, "copy").seconds
    figure("  cp of the output", f"{copy:.2f} s: {copy / ours.seconds:.2f} times ours")
    (work / "copy").unlink()
    return output


def median(runs: Sequence[Usage]) -> Usage:
    return sorted(runs, key=attrgetter("seconds"))[len(runs) // 2]


def timed(output: Path, *command: object) -> Usage:
    """Both programs write the same file anew, so each takes the memory that the other's just left.

    In a virtual machine, memory that has lain free is several times as slow to fill, and replacing
    a file waits for the disk. Either can add a second to both, which is most of our time.
    """
    output.unlink(missing_ok=True)
    return measure(*command, cwd=output.parent)


def digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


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
            peaks.append(measure(*CORPUSMILL, command, *before, *tables, cwd=work).peak_mb)
        figure(
            f"{command}, peak memory at {size_mb} and {10 * size_mb} MB of egs",
            f"{peaks[0]:.0f} MB and {peaks[1]:.0f} MB",
        )
