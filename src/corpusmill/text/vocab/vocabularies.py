"""All the vocabularies of a model, and their folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.files import read_versioned, write_json
from corpusmill.formats.arrays import Ints
from corpusmill.text.vocab import tables
from corpusmill.text.vocab.affix_sets import AffixSets
from corpusmill.text.vocab.reduction import DEFAULT_MIN_COUNTS, StemReduction
from corpusmill.text.vocab.vocabulary import CLS, MSK, SEP, UNK, Vocabulary, read_ids

VERSION = 1

_SPECIAL_COUNT = 1_000_000  # What KinyaBERT gives the special tokens among the reduced stems.
_STATE_NAMES = {
    "tags": "pos_tag_vocab",
    "stems": "_stem_vocab",
    "slots": "morpheme_slot_vocab",
    "affixes": "affix_vocab",
}


@dataclass(frozen=True, eq=False)
class Vocabularies:
    tags: Vocabulary
    stems: Vocabulary
    """Every stem. Parsed files hold these ids; items hold those of `reduced_stems`."""
    slots: Vocabulary
    affixes: Vocabulary
    kept_stems: NDArray[np.bool_]
    min_counts: dict[str, int] | None
    """The thresholds that gave `kept_stems`, where they are known."""
    affix_sets: AffixSets = field(default_factory=lambda: AffixSets.of({}, {}))
    idf: NDArray[np.float64] | None = None
    """By the ids of `stems`."""

    @cached_property
    def reduced_stems(self) -> Vocabulary:
        names = [self.stems.names[id_] for id_ in np.flatnonzero(self.kept_stems).tolist()]
        counts = np.where(self.stems.is_special, _SPECIAL_COUNT, self.stems.counts)[self.kept_stems]
        counts[0] = 0
        return Vocabulary(names, counts)

    @cached_property
    def stem_map(self) -> Ints:
        """From the ids of `stems` to those of `reduced_stems`."""
        reduced = np.cumsum(self.kept_stems) - 1
        return np.where(self.kept_stems, reduced, reduced[self.stems.ids[UNK]])

    def reduce(self, **min_counts: int) -> Self:
        """A copy with other thresholds, named as in `text.vocab.min_counts`."""
        if unknown := sorted(min_counts.keys() - DEFAULT_MIN_COUNTS.keys()):
            raise UserError(f"{unknown[0]!r} is not one of {', '.join(DEFAULT_MIN_COUNTS)}.")
        min_counts = (self.min_counts or DEFAULT_MIN_COUNTS) | min_counts
        kept = StemReduction(self.stems).kept(min_counts)
        return replace(self, kept_stems=kept, min_counts=min_counts)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read a build's `text/vocab`, or KinyaBERT's TSVs, which get KinyaBERT's thresholds."""
        return cls.read(tables.find_tables(Path(folder)))

    @classmethod
    def read(cls, files: Mapping[str, Path]) -> Self:
        """Read the files that `find_tables` found."""
        min_counts = None
        if header := files.get(tables.HEADER):
            min_counts = read_versioned(header, "vocabularies", VERSION)["min_counts"]
        parts: dict[str, Any] = {kind: _read_vocabulary(files, kind) for kind in tables.PREFIXES}
        stems = parts["stems"]
        if path := files.get(tables.ids_file(tables.REDUCED_PREFIX)):
            kept = _kept_stems(stems, read_ids(path), str(path))
        else:
            min_counts = min_counts or dict(DEFAULT_MIN_COUNTS)
            kept = StemReduction(stems).kept(min_counts)
        if path := files.get(tables.AFFIX_SETS):
            parts["affix_sets"] = AffixSets.read(path, files.get(tables.AFFIX_SET_MAP))
        if path := files.get(tables.IDF):
            idf = tables.read_table(path, float, ("a stem", "its IDF"))
            parts["idf"] = np.array([idf.get(name, 0.0) for name in stems.names])
        return cls(**parts, kept_stems=kept, min_counts=min_counts)

    def save(self, folder: str | PathLike[str]) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / tables.HEADER, {"version": VERSION, "min_counts": self.min_counts})
        for kind, prefix in tables.PREFIXES.items():
            getattr(self, kind).save(folder, prefix)
        self.reduced_stems.save(folder, tables.REDUCED_PREFIX)
        if not self.affix_sets.is_empty:
            self.affix_sets.save(folder)
        if self.idf is not None:
            idf = zip(self.stems.names[1:], self.idf[1:].tolist(), strict=True)
            tables.write_table(folder / tables.IDF, idf)

    def state_dict(self) -> dict[str, Any]:
        """What KinyaBERT's `KBVocab.load_state_dict` takes, with the subsampling weights."""
        state: dict[str, Any] = {"mapped_stem_vocab_idx": _by_id(self.stem_map.tolist())}
        for kind, name in (_STATE_NAMES | {"reduced_stems": "reduced_stem_vocab"}).items():
            vocabulary = getattr(self, kind)
            state[name] = dict(vocabulary.ids)
            state[f"{name}_idx_counts"] = _by_id(vocabulary.counts.tolist())
            if kind != "reduced_stems":
                state[f"{name}_idx"] = _by_id(vocabulary.names)
            if kind != "stems":
                weights = _by_id(vocabulary.subsampling_weights().tolist())
                state[f"{name}_idx_subsample_weights"] = weights
                state[f"{name}_idx_subsample_weights_min"] = min(weights.values())
                state[f"{name}_idx_subsample_weights_max"] = vocabulary.highest_weight
        return state

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any]) -> Self:
        """From `KBVocab.state_dict()`, the form in which KinyaBERT's own are stored."""
        parts: dict[str, Any] = {}
        for kind, name in _STATE_NAMES.items():
            ids, counts = state[name], state[f"{name}_idx_counts"]
            parts[kind] = Vocabulary.of(ids, {key: counts.get(id_, 0) for key, id_ in ids.items()})
        kept = _kept_stems(parts["stems"], state["reduced_stem_vocab"], "The state dictionary")
        return cls(**parts, kept_stems=kept, min_counts=None)


def _read_vocabulary(files: Mapping[str, Path], kind: str) -> Vocabulary:
    prefix = tables.PREFIXES[kind]
    needs = (CLS, SEP, MSK, UNK) if kind in ("tags", "stems") else (UNK,)
    return Vocabulary.read(files[tables.ids_file(prefix)], files[tables.counts_file(prefix)], needs)


def _kept_stems(stems: Vocabulary, reduced: Mapping[str, int], source: str) -> NDArray[np.bool_]:
    kept = stems.is_special | np.array([name in reduced for name in stems.names])
    names = [stems.names[id_] for id_ in np.flatnonzero(kept)[1:].tolist()]
    if _by_id(["", *names]) != {id_: name for name, id_ in reduced.items()}:
        raise UserError(f"{source}: the reduced stems are not a selection of the stems, in order.")
    return kept


def _by_id(values: list[Any]) -> dict[int, Any]:
    return dict(enumerate(values[1:], 1))
