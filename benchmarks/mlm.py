"""Building and loading masked-LM data, beside KinyaBERT's gather and collate.

The parsed text is the published sample, its lines shuffled into 20-line documents and repeated up
to the size. So it has fewer distinct words than a real corpus of that size. The raw text is grown
from Common Voice's Kinyarwanda sentences, with new words at their own rate (`raw_text.py`).
"""

import json
import random
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.raw_text import write_raw_text
from benchmarks.support import DATA, SHARED, Usage, build, figure, watching_memory

KINYABERT = DATA / "kinyabert"
AFFIX_SETS = KINYABERT / "reduced_affix_dict_34008.csv"
SENTENCES = DATA / "kinyarwanda-sentences"

_DOCUMENT_LINES = 20
_BATCH_SIZE = 20
_MAX_SEQ_LEN = 512
_DISTANCE = 5
_TURNS = 5
_TURN_S = 1.0

Work = Callable[[], int]
"""Does some, and says for how many positions."""


def run(work: Path, quick: bool) -> None:
    if not (KINYABERT.is_dir() and SENTENCES.is_dir()):
        print(f"  no text at {KINYABERT} or at {SENTENCES}; skipping")
        return
    _parsed(work, *((4, 40) if quick else (40, 400)))
    _raw(work, *((0.1, 1) if quick else (10, 100)))


def _parsed(work: Path, small_mb: int, large_mb: int) -> None:
    small_folder, large_folder = work / "small", work / "large"
    small, large = _build(small_folder, small_mb), _build(large_folder, large_mb)
    train = _train_summary(large_folder)
    shutil.rmtree(large_folder)

    loader, reference = _rates(_loader(small_folder), _reference(small_folder, distance=0))
    figure("KinyaBERT gather and collate", f"{reference:,.0f} positions/s")
    _compare(
        f"build of {large_mb} MB on 2 cores", train["positions"] / large.seconds, reference, 25
    )
    figure("  its time", f"{large.seconds:.1f} s")
    figure("  its items' fill", f"{train['fill']:.1%}")
    figure(
        f"peak memory at {large_mb} and {small_mb} MB",
        f"{large.peak_mb:.0f} and {small.peak_mb:.0f} MB: "
        f"{large.peak_mb / small.peak_mb:.2f} times (target: at most 1.5)",
    )
    _compare("DataLoader, fresh masks", loader, reference, 120)

    build(small_folder, _settings(_DISTANCE), "mlm")
    loader, reference = _rates(_loader(small_folder), _reference(small_folder, _DISTANCE))
    figure("KinyaBERT with relative positions", f"{reference:,.0f} positions/s")
    _compare("DataLoader with relative positions", loader, reference, 60)


def _raw(work: Path, small_mb: float, large_mb: float) -> None:
    small, large = (_build_raw(work / f"raw{mb}", mb) for mb in (small_mb, large_mb))
    ratio = large.seconds / small.seconds
    figure("ten times the raw text", f"{ratio:.1f} times the time (target: at most 10)")


def _build_raw(folder: Path, mb: float) -> Usage:
    folder.mkdir()
    write_raw_text(SENTENCES, folder / "raw.txt", mb)
    with watching_memory() as samples_mb:
        usage = build(folder, {"text": {"corpora": {"raw": {"path": "raw.txt"}}}}, "mlm")
    words: set[str] = set()
    for counts in folder.glob("results/text/raw/shards/*/words.json"):
        words.update(json.loads(counts.read_bytes())["words"])
    figure(f"build of {mb} MB of raw text", f"{usage.seconds:.1f} s, {usage.peak_mb:.0f} MB")
    figure("  all its processes together", f"{max(samples_mb):.0f} MB (target: under 1,000)")
    figure("  positions", f"{_train_summary(folder)['positions']:,}")
    figure("  distinct words", f"{len(words):,}")
    return usage


def _train_summary(folder: Path) -> Any:
    return json.loads((folder / "results/text/mlm/summary.json").read_bytes())["splits"]["train"]


def _compare(label: str, rate: float, reference: float, target: int) -> None:
    figure(label, f"{rate:,.0f} positions/s: {rate / reference:.1f} times (target: {target})")


def _settings(distance: int = 0) -> dict[str, Any]:
    return {
        "text": {
            "corpora": {"parsed": {"path": "parsed.txt", "format": "parsed"}},
            "vocab": {
                "dir": str(KINYABERT / "vocab"),
                "affix_sets": {"dictionary": str(AFFIX_SETS)},
            },
            "mlm": {"max_seq_len": _MAX_SEQ_LEN, "rel_pos_max_distance": distance},
        }
    }


def _build(folder: Path, mb: int) -> Usage:
    lines = (KINYABERT / "qnli" / "dev_input1_parsed.txt").read_bytes().splitlines(keepends=True)
    draw = random.Random(0)
    folder.mkdir(parents=True)
    with (folder / "parsed.txt").open("wb") as file:
        while file.tell() < mb * 1e6:
            file.writelines([*draw.sample(lines, _DOCUMENT_LINES), b"\n"])
    return build(folder, _settings(), "mlm")


def _rates(*works: Work) -> list[float]:
    """Each one's median, after a call to warm up. They take turns, to meet the same machine."""
    for work in works:
        work()
    turns = [[_rate(work) for work in works] for _ in range(_TURNS)]
    return [median(rates) for rates in zip(*turns, strict=True)]


def _rate(work: Work) -> float:
    """Positions in a second of CPU time."""
    positions, started = 0, time.process_time()
    while (elapsed := time.process_time() - started) < _TURN_S:
        positions += work()
    return positions / elapsed


def _loader(folder: Path) -> Work:
    import torch
    from torch.utils.data import DataLoader

    from corpusmill.mlm import MlmDataset, collate

    torch.set_num_threads(1)
    data = MlmDataset(folder / "results/text/mlm", seed=0)
    data.set_epoch(3)  # One whose masks are not stored.
    loader = DataLoader(data, batch_size=_BATCH_SIZE, shuffle=True, collate_fn=collate)

    def epoch() -> int:
        positions = 0
        for batch in loader:
            batch.forward_args()  # Makes the arguments that are made on first use.
            positions += len(batch.stems)
        return positions

    return epoch


def _reference(folder: Path, distance: int) -> Work:
    from corpusmill.mlm import MlmDataset
    from tests.text.mlm.reference import load_reference, options, reference_vocab

    reference = load_reference(SHARED)
    vocab, sets = (
        reference_vocab(reference, KINYABERT / "vocab"),
        reference.AffixSetVocab(AFFIX_SETS),
    )
    table = MlmDataset(folder / "results/text/mlm").schema.rel_pos_dict() if distance else None
    lines = reference.read_corpus(folder / "parsed.txt")
    document_ends = [number for number, line in enumerate(lines) if not line]

    def batch() -> int:
        items, _, _ = reference.gather_replicated_itemized_data(
            *(options(), lines, document_ends, True, _MAX_SEQ_LEN, 0, _BATCH_SIZE),
            *(vocab, sets, None, table, distance),
            shuffle=True,
        )
        return sum(reference.morpho_seq_collate_wrapper(items)[0])

    return batch
