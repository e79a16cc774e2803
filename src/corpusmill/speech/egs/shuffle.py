"""Shuffling a corpus's examples into new archives, with one archive in memory at a time.

Examples are ordered by a seeded hash of their keys, so the order does not depend on how the corpus
was sharded, nor on the size of the archives. The first pass deals them to archives by ranges of
the hash, and the second sorts each archive.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import IO

from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.relabelling import keep_utterances
from corpusmill.hashing import stable_int
from corpusmill.speech.egs.index import SHUFFLED_INDEX, training_frames
from corpusmill.speech.egs.shard import EgsShard, read_archive
from corpusmill.speech.selection.select import Selection

log = logging.getLogger(__name__)


def shuffle_egs(
    seed: int,
    archive_mb: float,
    selection: Selection,
    held_out: list[str],
    pieces: list[Path],
    egs: list[Path],
    output: Path,
) -> None:
    frames, shards = training_frames(selection, pieces, held_out), list(map(EgsShard, egs))
    training = {utterance.encode() for utterance in frames}
    unwanted = {
        f"{entry.id}-{start}".encode()
        for shard in shards
        for entry in shard.entries.values()
        if (parts := frames.get(entry.id))
        for start in set(entry.starts) - entry.starts_within(parts)
    }
    size = sum(shard.archive.stat().st_size for shard in shards)
    count = min(math.ceil(size / (archive_mb * 1e6)), sum(shard.examples for shard in shards))
    archives = [output / f"egs.{number}.ark" for number in range(1, count + 1)]
    blocks = (keep_utterances(block, training) for shard in shards for block in shard.blocks())
    output.mkdir()
    _deal(
        (one for one in _ranked(blocks, seed) if one[1] not in unwanted),
        archives,
        archive_mb * 1e6 / 2,
    )
    with (output / SHUFFLED_INDEX).open("wb") as index:
        examples = sum(_sort(archive, seed, index) for archive in archives)
    log.info("Shuffled %d examples into %d archives.", examples, count)


def _ranked(blocks: Iterable[Block], seed: int) -> Iterator[tuple[int, bytes, memoryview]]:
    for block in blocks:
        for key, record in zip(block.keys, block.records(), strict=True):
            yield stable_int("shuffle", seed, key.decode()), key, record


def _deal(
    records: Iterable[tuple[int, bytes, memoryview]], archives: list[Path], buffer_bytes: float
) -> None:
    """Append in batches, since there may be more archives than a process can hold open."""
    waiting: dict[int, bytearray] = defaultdict(bytearray)

    def append() -> None:
        for number, archive in enumerate(archives):
            with archive.open("ab") as file:
                file.write(waiting.pop(number, b""))

    size = 0
    for rank, _, record in records:
        waiting[rank * len(archives) >> 64] += record
        if (size := size + len(record)) > buffer_bytes:
            append()
            size = 0
    append()


def _sort(archive: Path, seed: int, index: IO[bytes]) -> int:
    records = sorted(_ranked(read_archive(archive), seed), key=itemgetter(0, 1))
    name, position = archive.name.encode(), 0
    with archive.open("wb") as file:
        for _, key, record in records:
            index.write(b"%b %b:%d\n" % (key, name, position + len(key) + 1))
            position += file.write(record)
    return len(records)
