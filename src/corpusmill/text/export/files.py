"""What the writers share: a file for each part of a shard, and each split that has text there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

from corpusmill.formats.rejections import (
    SKIPPED_FILE,
    check_rejected_share,
    located,
    read_rejections,
)
from corpusmill.formats.text.fates import Fate, kept_documents, shard_of
from corpusmill.formats.text.sentences import SentenceFile
from corpusmill.runtime.forks import forked_map
from corpusmill.wording import count
from corpusmill.workflow.planning.jobs import Outcome

Documents = Iterator[list[str]]

_SPLITS = {"train": Fate.TRAIN, "validation": Fate.HELD_OUT}
_PART_SENTENCES = 250_000  # Shards are too few and too uneven to share among the cores.


@dataclass(frozen=True)
class RejectionLimits:
    max_share: float
    corpus_paths: dict[str, Path | None]


def write_splits(
    write: Callable[[Documents, Path], int],
    sentences: list[Path],
    sifted: Path,
    folder: Path,
    limits: RejectionLimits,
    threads: int,
    title: str,
    noun: str,
) -> Outcome:
    """`write` gets a path without a suffix, and returns how many of `noun` it wrote."""

    def write_part(number: int) -> list[int]:
        (shard, part), counts = parts[number], []
        for split, fate in _SPLITS.items():
            documents = kept_documents(sifted, shard, fate, part)
            first, path = next(documents, None), folder / f"{split}-{number:05}"
            counts.append(write(chain([first], documents), path) if first else 0)
        return counts

    rejected = _check_rejections(sentences, limits)
    parts = [
        (shard, range(first, first + _PART_SENTENCES))
        for shard in sentences
        for first in range(0, SentenceFile(shard).sentences, _PART_SENTENCES)
    ]
    folder.mkdir()
    counts = forked_map(write_part, range(len(parts)), threads)
    totals = dict(zip(_SPLITS, map(sum, zip(*counts, strict=True)), strict=True))
    sizes = (f"{count(number, noun)} in {split}" for split, number in totals.items() if number)
    return Outcome(
        f"{title}: {', '.join(sizes)}" + f"; {count(rejected, 'line')} rejected" * bool(rejected)
    )


def _check_rejections(sentences: list[Path], limits: RejectionLimits) -> int:
    """The target `vocab` does this too, but a build may be asked for `datasets` alone."""
    total = 0
    for corpus, group in groupby(sentences, lambda folder: shard_of(folder)[0]):
        folders = list(group)
        rows = (row for folder in folders for row in read_rejections(folder / "rejected.tsv"))
        rejections = located(rows, limits.corpus_paths.get(corpus))
        kept = sum(SentenceFile(folder).sentences for folder in folders)
        check_rejected_share(corpus, rejections, kept, limits.max_share)
        total += sum(row.reason != SKIPPED_FILE for row in rejections)
    return total
