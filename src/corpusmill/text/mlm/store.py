"""Completing text/mlm: the index of the packed shards, their stored masks and a summary."""

import logging
import shutil
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.config.text.section import MlmSettings
from corpusmill.files import write_json
from corpusmill.runtime.parallel import ordered_map
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, REPLACED, Masks
from corpusmill.text.mlm.pack import SPLITS
from corpusmill.text.mlm.positions import Positions
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.vocab.snapshot import SNAPSHOT, load_snapshot

log = logging.getLogger(__name__)

_BLOCK_POSITIONS = 1 << 16
_FILL_BINS = 20


def mask_items(
    settings: MlmSettings,
    seed: int,
    packed: list[Path],
    vocab: Path,
    masks_out: Path,
    vocab_out: Path,
    summary_out: Path,
    index_json_out: Path,
    threads: int = 1,
) -> None:
    """`packed` are the folders items/CORPUS/SHARD, in the order of the text."""
    root = packed[0].parents[1]
    shards, summary = {}, {}
    for split in SPLITS:
        files = [folder / f"{split}.safetensors" for folder in packed]
        shards[split], summary[split] = _survey(files, root, settings.max_seq_len)
    schema = Schema.of(load_snapshot(vocab), settings)
    index = MlmIndex(schema, settings.masking, settings.sampling, seed, settings.epochs, shards)
    masks_out.mkdir()
    tally: Counter[str] = Counter()
    for split in SPLITS:
        tally += _store_masks(root.parent, index, split, masks_out, threads)
    shutil.copytree(vocab, vocab_out, ignore=shutil.ignore_patterns(SNAPSHOT))
    if schema.rel_pos_max_distance:
        _write_relative_positions(vocab_out / "rel_pos_dict.csv", schema)
    rates = _rates(tally) if settings.epochs else None
    write_json(
        summary_out, {"max_seq_len": settings.max_seq_len, "splits": summary, "masking": rates}
    )
    index.save(index_json_out)
    total = sum(split["items"] for split in summary.values())
    log.info("Indexed %d items and stored their masks for %d epochs.", total, settings.epochs)


def _survey(files: list[Path], root: Path, max_seq_len: int) -> tuple[dict[str, int], Any]:
    """The items in each file that has any, and a summary of them all."""
    items, positions = {}, 0
    histogram = np.zeros(_FILL_BINS, np.int64)
    for file in files:
        text = Positions.load(file)
        if len(text):
            items[file.relative_to(root).as_posix()] = len(text)
            lengths = 1 + np.diff(text.sentence_offsets[text.item_offsets])
            positions += int(lengths.sum())
            histogram += np.histogram(lengths, _FILL_BINS, (0, max_seq_len))[0]
    total = sum(items.values())
    return items, {
        "items": total,
        "positions": positions,
        "fill": positions / max(1, total * max_seq_len),
        "fill_histogram": histogram.tolist(),
    }


def _store_masks(
    folder: Path, index: MlmIndex, split: str, output: Path, threads: int
) -> Counter[str]:
    block_items = max(1, _BLOCK_POSITIONS // index.schema.max_seq_len)

    def store(task: tuple[int, int]) -> Counter[str]:
        shard, epoch = task
        reader = ItemReader(folder, index, split, index.seed)
        numbers = range(reader.offsets[shard], reader.offsets[shard + 1])
        parts, words = [], 0
        for start in range(0, len(numbers), block_items):
            block = numbers[start : start + block_items]
            stems = [reader.stems(number, epoch) for number in block]
            parts.append(reader.draw(stems, block, epoch))
            words += int(np.count_nonzero(np.concatenate(stems) != index.schema.stems.sep))
        masks = Masks.join(parts)
        path = output / str(epoch) / reader.files[shard]
        path.parent.mkdir(parents=True, exist_ok=True)
        masks.save(path)
        bits = {"masked": MASKED, "replaced": REPLACED, "affixes_hidden": AFFIXES_HIDDEN}
        actions = {name: int(np.count_nonzero(masks.actions & bit)) for name, bit in bits.items()}
        return Counter(words=words, predicted=len(masks.actions), **actions)

    tasks = product(range(len(index.shards[split])), range(index.epochs))
    return sum(ordered_map(store, tasks, threads), Counter())


def _rates(tally: Counter[str]) -> dict[str, float]:
    """As measured, under the names of their settings."""
    hidden = tally["masked"] + tally["replaced"]
    return {
        "rate": tally["predicted"] / max(1, tally["words"]),
        "masked": tally["masked"] / max(1, tally["predicted"]),
        "replaced": tally["replaced"] / max(1, tally["predicted"]),
        "keep_affixes": (hidden - tally["affixes_hidden"]) / max(1, hidden),
    }


def _write_relative_positions(path: Path, schema: Schema) -> None:
    rows = enumerate(schema.rel_pos_triples(), 1)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{i},{j},{distance},{row}\n" for row, (i, j, distance) in rows)
