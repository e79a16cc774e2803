"""How often each name occurs in a shard, a corpus or all corpora."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic_core import to_json

from corpusmill.files import read_versioned

VERSION = 1
KINDS = ("tags", "stems", "slots", "affixes")
"""The four vocabularies."""
_COUNTERS = (*KINDS, "affix_sets", "stem_documents", "totals")


@dataclass
class Counts:
    numbered: bool = False
    """The names are the decimal ids of a `parsed` corpus."""
    tags: Counter[str] = field(default_factory=Counter)
    stems: Counter[str] = field(default_factory=Counter)
    slots: Counter[str] = field(default_factory=Counter)
    affixes: Counter[str] = field(default_factory=Counter)
    affix_sets: Counter[str] = field(default_factory=Counter)
    """A word's affixes, joined by tabs."""
    stem_documents: Counter[str] = field(default_factory=Counter)
    """The documents that hold each stem."""
    totals: Counter[str] = field(default_factory=Counter)
    """Of `documents`, `sentences`, `words` and `positions`. Sifted text adds `training_documents`,
    and the sentences that are `held_out`, `dropped` as repeats, or `unclean`."""

    def add(self, other: "Counts") -> None:
        self.numbered = other.numbered
        for name in _COUNTERS:
            getattr(self, name).update(getattr(other, name))

    def save(self, path: Path) -> None:
        path.write_bytes(to_json({"version": VERSION, **vars(self)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_versioned(path, "counts", VERSION)
        return cls(saved["numbered"], **{name: Counter(saved[name]) for name in _COUNTERS})
