"""A shard's training and held-out parts, by the fates in text/mlm/sifted:

fates.npy     the `Fate` of every sentence, shard after shard
shards.json   the version, and each shard's first sentence there
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap

from corpusmill.corpora.text.sieve import Fate
from corpusmill.files import read_versioned, write_json
from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.analyses import Analyses

KEPT = (Fate.TRAIN, Fate.HELD_OUT)

_VERSION = 1


def shard_of(analyses: Path) -> tuple[str, str]:
    """The corpus and the name of the shard whose analyses lie in CORPUS/shards/NAME/."""
    return analyses.parents[2].name, analyses.parent.name


def create_fates(sifted: Path, analyses: list[Path], offsets: Ints) -> np.memmap[Any, Any]:
    sifted.mkdir()
    firsts = dict(zip(map(_key, analyses), offsets[:-1].tolist(), strict=True))
    write_json(sifted / "shards.json", {"version": _VERSION, "firsts": firsts})
    return open_memmap(sifted / "fates.npy", "w+", np.uint8, (int(offsets[-1]),))


class Parts:
    """Without `sifted`, the whole shard is for training."""

    def __init__(self, analyses: Path, sifted: Path | None) -> None:
        self.whole = Analyses.load(analyses)
        self._fates = np.full(self.whole.sentences, Fate.TRAIN, np.uint8)
        if sifted:
            header = read_versioned(sifted / "shards.json", "sifted text", _VERSION)
            fates = np.load(sifted / "fates.npy", mmap_mode="r")
            self._fates[:] = fates[header["firsts"][_key(analyses)] :][: len(self._fates)]

    def of(self, *fates: Fate) -> Analyses:
        return self.whole.select(np.isin(self._fates, fates))

    def count(self, fate: Fate) -> int:
        return int(np.count_nonzero(self._fates == fate))


def _key(analyses: Path) -> str:
    return "/".join(shard_of(analyses))
