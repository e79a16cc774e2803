"""What becomes of each sentence, in text/mlm/sifted:

fates.npy      the `Fate` of every sentence, shard after shard
shards.json    the version, and each shard's range there
summary.json   each corpus's `SiftedCorpus`
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from corpusmill.files import read_versioned, write_json
from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.sentences import SentenceFile

Fates = NDArray[np.uint8]

_VERSION = 2


class Fate(IntEnum):
    TRAIN = 0
    HELD_OUT = 1
    REPEAT = 2
    NEAR_DUPLICATE = 3
    BOILERPLATE = 4
    OTHER_LANGUAGE = 5
    JUNK = 6


KEPT = (Fate.TRAIN, Fate.HELD_OUT)
REPEATED = (Fate.REPEAT, Fate.NEAR_DUPLICATE)
UNCLEAN = (Fate.BOILERPLATE, Fate.OTHER_LANGUAGE, Fate.JUNK)


@dataclass
class Dropped:
    sentences: int = 0
    characters: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class SiftedCorpus:
    sentences: int = 0
    """Before any was dropped."""
    characters: int = 0
    repairs: dict[str, int] = field(default_factory=dict)
    """The lines or JSON documents that had each fault."""
    dropped: dict[str, Dropped] = field(default_factory=dict)
    """By the name of the `Fate`, in lower case."""


def shard_of(folder: Path) -> tuple[str, str]:
    """The corpus and the name of the shard whose folder lies in CORPUS/shards/NAME/."""
    return folder.parents[2].name, folder.parent.name


def create_fates(sifted: Path, shards: list[Path], offsets: Ints) -> Fates:
    sifted.mkdir()
    ranges = dict(zip(map(_key, shards), pairwise(offsets.tolist()), strict=True))
    write_json(sifted / "shards.json", {"version": _VERSION, "ranges": ranges})
    return np.asarray(open_memmap(sifted / "fates.npy", "w+", np.uint8, (int(offsets[-1]),)))


def read_fates(sifted: Path, shard: Path) -> Fates:
    """`shard` is its folder of sentences or of analyses."""
    header = read_versioned(sifted / "shards.json", "sifted text", _VERSION)
    start, end = header["ranges"][_key(shard)]
    return np.array(np.load(sifted / "fates.npy", mmap_mode="r")[start:end])


def kept_documents(
    sifted: Path, sentences: Path, fate: Fate, part: range | None = None
) -> Iterator[list[str]]:
    """The sentences of each document of a shard, or of a part of it, that have this fate."""
    is_kept = read_fates(sifted, sentences) == fate
    for block, lines in SentenceFile(sentences).blocks(part) if is_kept.any() else ():
        flags = is_kept[block.span].tolist()
        for start, end in pairwise(block.offsets.tolist()):
            if document := list(compress(lines[start:end], flags[start:end])):
                yield document


def training_sentences(sifted: Path, sentences: Path) -> Iterator[str]:
    return compress(
        SentenceFile(sentences), (read_fates(sifted, sentences) == Fate.TRAIN).tobytes()
    )


def _key(shard: Path) -> str:
    return "/".join(shard_of(shard))
