"""Affix sets: one id for all of a word's affixes. A set's key is their ids joined by hyphens."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints
from corpusmill.text.vocab.tables import (
    AFFIX_SET_MAP,
    AFFIX_SETS,
    read_table,
    whole_number,
    write_table,
)
from corpusmill.text.vocab.vocabulary import CLS, MSK, PAD, SEP, UNK

NO_AFFIXES = "N/A"
SPECIALS = (CLS, SEP, MSK, UNK)
"""They follow the real sets, so that a published dictionary keeps its ids."""

_KEY = re.compile("|".join([r"[0-9]+(-[0-9]+)*", NO_AFFIXES, *SPECIALS]))


def set_key(affixes: Iterable[int]) -> str:
    return "-".join(map(str, affixes)) or NO_AFFIXES


@dataclass(frozen=True)
class AffixSets:
    counts: dict[str, int]
    """The dictionary. A key's id is its place here, from 1."""
    substitutes: dict[str, str]
    """The map, from a rare key to a kept one."""

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def is_empty(self) -> bool:
        """No dictionary was given or built."""
        return len(self) == 1 + len(SPECIALS) and not any(self.counts.values())

    @cached_property
    def names(self) -> list[str]:
        """The keys by id. Id 0 is padding."""
        return [PAD, *self.counts]

    @cached_property
    def ids(self) -> dict[str, int]:
        """Of kept keys and of mapped ones."""
        kept = {key: id_ for id_, key in enumerate(self.counts, 1)}
        return kept | {rare: kept.get(key, kept[UNK]) for rare, key in self.substitutes.items()}

    def encode(self, sets: Iterable[Iterable[int]]) -> Ints:
        ids, unknown = self.ids, self.ids[UNK]
        return np.array([ids.get(set_key(affixes), unknown) for affixes in sets], np.int64)

    def state_dict(self) -> dict[str, Any]:
        """What KinyaBERT's `AffixSetVocab.load_state_dict` takes."""
        return {
            "affix_set_vocab_idx": dict(self.ids),
            "reduced_affix_dict_counts": dict(self.counts),
            "reduced_affix_dict_map": dict(self.substitutes),
        }

    def save(self, folder: Path) -> None:
        write_table(folder / AFFIX_SETS, self.counts.items())
        write_table(folder / AFFIX_SET_MAP, self.substitutes.items())

    @classmethod
    def of(cls, counts: Mapping[str, int], substitutes: Mapping[str, str]) -> Self:
        added = {key: 0 for key in (NO_AFFIXES, *SPECIALS) if key not in counts}
        return cls({**counts, **added}, dict(substitutes))

    @classmethod
    def read(cls, dictionary: Path, map_file: Path | None) -> Self:
        counts = read_table(dictionary, whole_number, ("a key", "its count"))
        if not counts:
            raise UserError(f"{dictionary} is empty. Restore it, or remove it.")
        _check_keys(dictionary, counts)
        substitutes = {}
        if map_file:
            substitutes = read_table(map_file, str.strip, ("a rare key", "a kept key"))
            _check_keys(map_file, [*substitutes, *substitutes.values()])
        return cls.of(counts, substitutes)

    @classmethod
    def choose(cls, seen: Mapping[tuple[int, ...], int], affix_counts: Ints, max_size: int) -> Self:
        """Keep the most frequent sets, and add each other one's count to its substitute's."""
        ranked = [(), *sorted(filter(None, seen), key=lambda affixes: (-seen[affixes], affixes))]
        ranks = {affixes: rank for rank, affixes in enumerate(ranked[:max_size])}
        counts = {set_key(affixes): seen.get(affixes, 0) for affixes in ranks}
        counts |= dict.fromkeys(SPECIALS, 0)
        substitutes = {}
        for rare in ranked[max_size:]:
            substitutes[set_key(rare)] = key = _substitute(rare, ranks, affix_counts)
            counts[key] += seen[rare]
        return cls(counts, substitutes)


def _substitute(
    affixes: tuple[int, ...], ranks: Mapping[tuple[int, ...], int], affix_counts: Ints
) -> str:
    """The commonest kept set with one affix fewer; failing that, drop the rarest and try again."""
    while len(affixes) > 1:
        shorter = [affixes[:place] + affixes[place + 1 :] for place in range(len(affixes))]
        if kept := [candidate for candidate in shorter if candidate in ranks]:
            return set_key(min(kept, key=ranks.__getitem__))
        affixes = shorter[affix_counts[list(affixes)].argmin()]
    return UNK


def _check_keys(path: Path, keys: Iterable[str]) -> None:
    for key in keys:
        if not _KEY.fullmatch(key):
            raise UserError(
                f"{path}: {key!r} is neither affix ids joined by hyphens nor {NO_AFFIXES}. "
                "A spreadsheet may have made it a date; use the original file."
            )
