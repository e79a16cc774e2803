"""Comparing the sentences of all shards, in bounded memory."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from corpusmill.corpora.text.randomness import Keys, nth
from corpusmill.corpora.text.sieve import Fate, Sieve
from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.formats.text.analyses import BLOCK_WORDS, Analyses
from corpusmill.formats.text.written import written_hashes
from corpusmill.hashing import stable_int
from corpusmill.text.sifting.parts import create_fates, shard_of
from corpusmill.wording import count

log = logging.getLogger(__name__)

_BUCKET_SENTENCES = 2_000_000
_RECORD = np.dtype([("key", "<u8"), ("number", "<i8"), ("is_chosen", "?")])


def sift_sentences(sieve: Sieve, corpora: list[str], analyses: list[Path], output: Path) -> None:
    """Write every sentence's fate. Of copies, the first in the order of `corpora` is kept.

    Sentences are dealt by hash into buckets on disk, so that copies meet in one that fits memory.
    """
    analyses = sorted(analyses, key=lambda folder: corpora.index(shard_of(folder)[0]))
    offsets = offsets_of([Analyses.load(folder).sentences for folder in analyses])
    fates = create_fates(output, analyses, offsets)
    totals = np.zeros(len(Fate), np.int64)
    with TemporaryDirectory(dir=output) as scratch:
        buckets = [Path(scratch, str(n)) for n in range(1 + len(fates) // _BUCKET_SENTENCES)]
        for folder, first in zip(analyses, offsets[:-1], strict=True):
            _deal(sieve, folder, first, buckets)
        for bucket in buckets:
            records = np.fromfile(bucket, _RECORD)
            fates[records["number"]] = found = sieve.fates(records["key"], records["is_chosen"])
            totals += np.bincount(found, minlength=len(Fate))
    fates.flush()
    _check_parts(totals, sieve.held_out)
    log.info("Kept %d sentences to train on, held out %d and dropped %d.", *totals)


def _deal(sieve: Sieve, folder: Path, first: int, buckets: list[Path]) -> None:
    text = Analyses.load(folder)
    keys = _parsed_hashes(text) if text.numbered else written_hashes(folder)
    columns = keys, first + np.arange(len(keys)), sieve.chosen(keys, text.document_offsets)
    places = keys % len(buckets)
    order = np.argsort(places, kind="stable")
    cuts = np.searchsorted(places[order], np.arange(1, len(buckets), dtype=np.uint64))
    records = np.rec.fromarrays(columns, _RECORD)[order]
    for bucket, part in zip(buckets, np.split(records, cuts), strict=True):
        with bucket.open("ab") as file:
            file.write(part.tobytes())


def _parsed_hashes(text: Analyses) -> Keys:
    """Parsed text has no spelling, so a sentence is its ids. Its scores do not count."""

    def hashes(kind: str) -> Keys:
        names = [stable_int(kind, name) for name in text.names[kind]]
        return np.array(names, np.uint64)[getattr(text, kind)]

    types = hashes("tags") + _of_rows(hashes("stems"), text.stem_lengths)
    types += _of_rows(hashes("affixes"), text.affix_lengths)
    blocks = np.array_split(np.arange(text.sentences), 1 + len(text.words) // BLOCK_WORDS)
    starts, lengths = text.sentence_offsets, np.diff(text.sentence_offsets)
    return np.concatenate(
        [_of_rows(types[text.words[ranges(starts[b], lengths[b])]], lengths[b]) for b in blocks]
    )


def _of_rows(hashes: Keys, lengths: Ints) -> Keys:
    """A hash of each row that depends on its order."""
    terms = nth(hashes, ranges(np.zeros(len(lengths), np.int64), lengths))
    return np.diff(np.cumsum(np.append(np.uint64(0), terms))[offsets_of(lengths)])


def _check_parts(totals: Ints, share: float) -> None:
    if not totals.any():
        return  # `merge_counts` says why a corpus has no text.
    cause = f"text.mlm.held_out is {share:g}, and of {count(int(totals.sum()), 'sentence')}"
    if not totals[Fate.TRAIN]:
        raise UserError(f"{cause} that leaves none to train on. Lower it, or add text.")
    if share and not totals[Fate.HELD_OUT]:
        raise UserError(f"{cause} that holds out none. Raise it, add text, or set it to 0.")
