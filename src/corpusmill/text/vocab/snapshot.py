"""A build's vocabularies in one file, for the job of every shard: it loads far faster than TSVs."""

from pathlib import Path

import numpy as np
from pydantic_core import from_json, to_json

from corpusmill.formats.text.counts import KINDS
from corpusmill.text.vocab.affix_sets import AffixSets
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import Vocabulary

SNAPSHOT = "snapshot.json"


def save_snapshot(vocab: Vocabularies, folder: Path) -> None:
    parts = {kind: getattr(vocab, kind) for kind in KINDS}
    snapshot = {kind: (part.names, part.counts.tolist()) for kind, part in parts.items()} | {
        "kept_stems": vocab.kept_stems.tolist(),
        "affix_sets": (vocab.affix_sets.counts, vocab.affix_sets.substitutes),
    }
    (folder / SNAPSHOT).write_bytes(to_json(snapshot))


def load_snapshot(folder: Path) -> Vocabularies:
    """All but the thresholds and the IDF, which encoding does not need."""
    saved = from_json((folder / SNAPSHOT).read_bytes(), cache_strings=False)
    tags, stems, slots, affixes = (Vocabulary(saved[k][0], np.array(saved[k][1])) for k in KINDS)
    kept, sets = np.array(saved["kept_stems"]), AffixSets(*saved["affix_sets"])
    return Vocabularies(tags, stems, slots, affixes, kept, None, sets)
