"""What the writers share: a file for each shard and split that has text."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.forks import forked_map
from corpusmill.formats.text.fates import Fate, kept_documents

Documents = Iterator[list[str]]

_SPLITS = {"train": Fate.TRAIN, "validation": Fate.HELD_OUT}


def write_splits(
    write: Callable[[Documents, Path], int],
    sentences: list[Path],
    sifted: Path,
    folder: Path,
    threads: int,
) -> dict[str, int]:
    """`write` gets a path without a suffix. Returns the sum of its results for each split."""

    def write_shard(number: int) -> list[int]:
        counts = []
        for split, fate in _SPLITS.items():
            documents = kept_documents(sifted, sentences[number], fate)
            first, path = next(documents, None), folder / f"{split}-{number:05}"
            counts.append(write(chain([first], documents), path) if first else 0)
        return counts

    folder.mkdir()
    counts = forked_map(write_shard, range(len(sentences)), threads)
    totals = dict(zip(_SPLITS, map(sum, zip(*counts, strict=True)), strict=True))
    if not totals["train"]:
        raise UserError("The text corpora have no text to export. Run `corpusmill check`.")
    return totals


def describe_splits(title: str, totals: dict[str, int], noun: str) -> str:
    parts = ", ".join(f"{number:,} in {split}" for split, number in totals.items() if number)
    return f"{title}: {noun}, {parts}"
