"""Merging the counts of a corpus's shards."""

import logging
from pathlib import Path

from corpusmill.files import read_json, write_json
from corpusmill.formats.analyses import Analyses
from corpusmill.formats.counts import Counts
from corpusmill.formats.rejections import check_rejected_share, read_rejections, write_rejections

log = logging.getLogger(__name__)


def merge_counts(
    corpus: str,
    shards: list[str],
    max_rejected_share: float,
    analyses: list[Path],
    output: Path,
    rejected_out: Path,
) -> None:
    """Write a corpus's counts and rejections, and list the shards that start inside a document."""
    counts = Counts()
    rejections, continuing = [], []
    document_is_open = False
    for shard, folder in zip(shards, analyses, strict=True):
        counts.add(Counts.load(folder / "counts.json"))
        rejections += read_rejections(folder / "rejected.tsv")
        text = Analyses.load(folder)
        if len(text.words):
            continuing += [shard] if document_is_open else []
            document_is_open = not text.ends_document
    kept = counts.totals["sentences"]
    check_rejected_share(corpus, rejections, kept, max_rejected_share)
    output.mkdir()
    counts.save(output / "counts.json")
    write_json(output / "continuing.json", continuing)
    write_rejections(rejected_out, rejections)
    log.info("Counted %d sentences; %d were rejected.", kept, len(rejections))


def starts_inside_document(counts: Path, shard: str) -> bool:
    """`counts` is the folder that `merge_counts` wrote."""
    return shard in read_json(counts / "continuing.json")
