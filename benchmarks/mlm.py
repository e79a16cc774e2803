"""Building and loading masked-LM data, beside KinyaBERT's gather and collate.

The text is the published parsed sample, its lines shuffled into 20-line documents and repeated up
to the size. So it has fewer distinct words than a real corpus of that size.
"""

import json
import random
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.support import DATA, SHARED, Usage, build, figure

KINYABERT = DATA / "kinyabert"
AFFIX_SETS = KINYABERT / "reduced_affix_dict_34008.csv"

_DOCUMENT_LINES = 20
_BATCH_SIZE = 20
_MAX_SEQ_LEN = 512
_DISTANCE = 5
_TIMED_S = 3.0


def run(work: Path, quick: bool) -> None:
    if not KINYABERT.is_dir():
        print(f"  no parsed text at {KINYABERT}; skipping")
        return
    small_mb, large_mb = (4, 40) if quick else (40, 400)
    small, large = (_build(work / f"{mb}mb", mb) for mb in (small_mb, large_mb))
    small_folder, large_folder = work / f"{small_mb}mb", work / f"{large_mb}mb"
    summary = json.loads((large_folder / "results/text/mlm/summary.json").read_bytes())
    positions = summary["splits"]["train"]["positions"]
    shutil.rmtree(large_folder)

    reference = _reference_rate(small_folder, distance=0)
    figure("KinyaBERT gather and collate", f"{reference:,.0f} positions/s")
    _compare(f"build of {large_mb} MB on 2 cores", positions / large.seconds, reference, 10)
    figure("  its time", f"{large.seconds:.1f} s ({large.cpu_seconds:.1f} s of CPU)")
    figure("  its items' fill", f"{summary['splits']['train']['fill']:.1%}")
    figure(
        f"peak memory at {large_mb} and {small_mb} MB",
        f"{large.peak_mb:.0f} and {small.peak_mb:.0f} MB: "
        f"{large.peak_mb / small.peak_mb:.2f} times (target: at most 1.5)",
    )
    _compare("DataLoader, fresh masks", _loader_rate(small_folder), reference, 50)

    build(small_folder, _settings(_DISTANCE), "mlm")
    reference = _reference_rate(small_folder, _DISTANCE)
    figure("KinyaBERT with relative positions", f"{reference:,.0f} positions/s")
    _compare("DataLoader with relative positions", _loader_rate(small_folder), reference, 20)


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


def _rate(batch_positions: Callable[[], int]) -> float:
    """Positions in a second of CPU time, after one call to warm up."""
    batch_positions()
    positions, started = 0, time.process_time()
    while (elapsed := time.process_time() - started) < _TIMED_S:
        positions += batch_positions()
    return positions / elapsed


def _loader_rate(folder: Path) -> float:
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

    return _rate(epoch)


def _reference_rate(folder: Path, distance: int) -> float:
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

    return _rate(batch)
