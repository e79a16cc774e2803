"""A shard of analysed text. Each distinct analysis, or type, is stored once.

analyses.json        the version, and the shard's own tables of names
arrays.safetensors   the arrays of `Analyses`
counts.json          its `Counts`
rejected.tsv         the lines left out, written by the shard's job
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from corpusmill.errors import UserError
from corpusmill.files import read_versioned
from corpusmill.formats.arrays import (
    Ints,
    map_arrays,
    narrow,
    offsets_of,
    save_arrays,
    split_rows,
)
from corpusmill.formats.text.counts import KINDS, Counts
from corpusmill.records import Analysis
from corpusmill.runtime.compiled import kernel

VERSION = 1
BLOCK_WORDS = 1 << 16
"""Words expanded at once, which bounds the memory of temporary arrays."""


@dataclass(frozen=True)
class Analyses:
    numbered: bool
    """The names are the decimal ids of a `parsed` corpus."""
    names: dict[str, list[str]]
    """For each of `KINDS`, the names that the array of that kind indexes."""

    # The types. The stems of all types lie end to end, as do their slots and affixes.
    tags: Ints
    stems: Ints
    slots: Ints
    affixes: Ints
    stem_lengths: Ints
    affix_lengths: Ints

    # The text.
    words: Ints
    """Each word's type."""
    numbers: NDArray[np.float64]
    """The distinct numbers. The next two arrays hold indexes into these."""
    probabilities: Ints
    scores: Ints
    """Empty unless the corpus gave them."""
    sentence_offsets: Ints
    """The first word of each sentence, then the number of words."""
    document_offsets: Ints
    """The first sentence of each document. Sentences from the last offset on belong to a
    document that the next shard continues."""

    @property
    def document_word_offsets(self) -> Ints:
        """The first word of each document, an unfinished one too, then the number of words."""
        offsets = self.sentence_offsets[self.document_offsets]
        return offsets if self.ends_document else np.append(offsets, len(self.words))

    @property
    def ends_document(self) -> bool:
        return bool(self.document_offsets[-1] == self.sentences)

    @property
    def sentences(self) -> int:
        return len(self.sentence_offsets) - 1

    @property
    def totals(self) -> Counter[str]:
        return Counter(
            documents=len(self.document_word_offsets) - 1,
            sentences=self.sentences,
            words=len(self.words),
            positions=int(narrow(self.stem_lengths)[self.words].sum()),
        )

    def select(self, is_kept: NDArray[np.bool_]) -> Self:
        """Some of the sentences, with all of the types. A document that keeps none is gone."""
        if is_kept.all():
            return self
        lengths = np.diff(self.sentence_offsets)
        words = is_kept.repeat(lengths)
        return replace(
            self,
            words=self.words[words],
            probabilities=self.probabilities[words],
            scores=self.scores[words[: len(self.scores)]],
            sentence_offsets=offsets_of(lengths[is_kept]),
            document_offsets=np.unique(offsets_of(is_kept)[self.document_offsets]),
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays = dict(vars(self))
        header = {"version": VERSION} | {key: arrays.pop(key) for key in ("numbered", "names")}
        (folder / "analyses.json").write_bytes(to_json(header))
        save_arrays(folder / "arrays.safetensors", arrays)
        count_names(self).save(folder / "counts.json")

    @classmethod
    def load(cls, folder: Path) -> Self:
        header = read_versioned(folder / "analyses.json", "analysed text", VERSION)
        return cls(header["numbered"], header["names"], **map_arrays(folder / "arrays.safetensors"))


class TypeList:
    """Gathers the types of `Analyses`."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = {kind: [] for kind in KINDS}
        self._stem_lengths: list[int] = []
        self._affix_lengths: list[int] = []

    def add(
        self, tag: str, stems: Sequence[str], slots: Sequence[str], affixes: Sequence[str]
    ) -> int:
        """Number a new type."""
        names = self._names
        names["tags"].append(tag)
        names["stems"] += stems
        names["slots"] += slots
        names["affixes"] += affixes
        self._stem_lengths.append(len(stems))
        self._affix_lengths.append(len(affixes))
        return len(self._stem_lengths) - 1

    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "names": {},
            "stem_lengths": np.array(self._stem_lengths, np.int64),
            "affix_lengths": np.array(self._affix_lengths, np.int64),
        }
        for kind, names in self._names.items():
            index: dict[str, int] = defaultdict(count().__next__)
            fields[kind] = np.fromiter(map(index.__getitem__, names), np.int64, len(names))
            fields["names"][kind] = list(index)
        return fields


def gather_analyses(sentences: Iterable[Sequence[Analysis]]) -> Analyses:
    """An empty sentence ends a document."""
    types = _TypesOfWords()
    by_id = types.by_id
    numbers: dict[float, int] = defaultdict(count().__next__)
    words, probabilities, lengths, document_ends = array("I"), array("I"), array("I"), {0}
    for sentence in sentences:
        if sentence:
            words.fromlist([by_id[i] if (i := id(w)) in by_id else types.find(w) for w in sentence])
            probabilities.fromlist([numbers[word.probability] for word in sentence])
            lengths.append(len(sentence))
        else:
            document_ends.add(len(lengths))
    return Analyses(
        numbered=False,
        **types.fields(),
        words=narrow(words),
        numbers=np.array(list(numbers), np.float64),
        probabilities=narrow(probabilities),
        scores=narrow([]),
        sentence_offsets=offsets_of(lengths),
        document_offsets=np.array(sorted(document_ends)),
    )


class _TypesOfWords(TypeList):
    def __init__(self) -> None:
        super().__init__()
        self.by_id: dict[int, int] = {}
        """By the `id` of each type's first object, which is far faster to look up than a value."""
        self._by_value: dict[object, Analysis] = {}

    def find(self, word: Analysis) -> int:
        # Holding the first object keeps its `id` from being given to another.
        first = self._by_value.setdefault((word.tag, word.stems, word.affixes), word)
        if first is word:
            _check(word)
            slots = [slot_of(affix) for affix in word.affixes]
            self.by_id[id(word)] = self.add(word.tag, word.stems, slots, word.affixes)
        return self.by_id[id(first)]


@lru_cache(maxsize=1 << 16)
def slot_of(affix: str) -> str:
    """`GROUP:slot`, of the affix `GROUP:slot:text`."""
    return ":".join(affix.split(":", 2)[:2])


def count_names(text: Analyses) -> Counts:
    uses = np.zeros(len(text.tags), np.int64)
    np.add.at(uses, text.words, 1)
    lengths = {"tags": np.ones_like(text.tags), "stems": text.stem_lengths}
    counts = Counts(text.numbered)
    for kind, names in text.names.items():
        weights = np.repeat(uses, lengths.get(kind, text.affix_lengths))
        setattr(counts, kind, _named(names, np.bincount(getattr(text, kind), weights, len(names))))
    affixes = [text.names["affixes"][index] for index in text.affixes.tolist()]
    for row, used in zip(split_rows(affixes, text.affix_lengths), uses.tolist(), strict=True):
        if used:
            counts.affix_sets["\t".join(row)] += used
    stems = text.stems.copy(), offsets_of(text.stem_lengths), len(text.names["stems"])
    words = text.words.astype(np.uint32)  # Each other type of array would be compiled for.
    documents = _documents_with_each_stem(words, text.document_word_offsets, *stems)
    counts.stem_documents = _named(text.names["stems"], documents)
    counts.totals = text.totals
    return counts


@kernel
def _documents_with_each_stem(
    words: Ints, document_offsets: Ints, stems: Ints, stem_offsets: Ints, names: int
) -> Ints:
    documents, last_seen_in = np.zeros(names, np.int64), np.full(names, -1)
    for document in range(len(document_offsets) - 1):
        for word in words[document_offsets[document] : document_offsets[document + 1]]:
            for place in range(stem_offsets[word], stem_offsets[word + 1]):
                documents[stems[place]] += last_seen_in[stems[place]] != document
                last_seen_in[stems[place]] = document
    return documents


def _named(names: list[str], counts: NDArray[Any]) -> Counter[str]:
    pairs = zip(names, counts.astype(np.int64).tolist(), strict=True)
    return Counter({name: number for name, number in pairs if number})


def _check(word: Analysis) -> None:
    names = (word.tag, *word.stems, *word.affixes)
    joined = "".join(names)
    if not word.stems or not all(names) or "\t" in joined or "\n" in joined or "\r" in joined:
        raise UserError(
            f"The analyzer gave {word}. A word needs a tag and a stem, and its names cannot be "
            "empty or hold a tab or a line break."
        )
