"""Merging the counts of a corpus's shards."""

from pathlib import Path

from corpusmill.files import read_json, write_json
from corpusmill.formats.analyses import Analyses
from corpusmill.formats.counts import Counts
from corpusmill.formats.rejections import (
    check_rejected_share,
    describe_account,
    located,
    read_rejections,
    write_rejections,
)
from corpusmill.records import Rejection
from corpusmill.workflow.jobs import Outcome


def merge_counts(
    corpus: str,
    shards: list[str],
    max_rejected_share: float,
    corpus_path: Path | None,
    analyses: list[Path],
    output: Path,
) -> Outcome:
    """Write a corpus's counts, and list the shards that start inside a document."""
    counts = Counts()
    rejections, continuing = _rejections(corpus_path, analyses), []
    document_is_open = False
    for shard, folder in zip(shards, analyses, strict=True):
        counts.add(Counts.load(folder / "counts.json"))
        text = Analyses.load(folder)
        if len(text.words):
            continuing += [shard] if document_is_open else []
            document_is_open = not text.ends_document
    kept = counts.totals["sentences"]
    check_rejected_share(corpus, rejections, kept, max_rejected_share)
    output.mkdir()
    counts.save(output / "counts.json")
    write_json(output / "continuing.json", continuing)
    return Outcome(describe_account(f"Text corpus {corpus}", rejections, kept, "sentence"))


def list_text_rejections(corpus_path: Path | None, analyses: list[Path], output: Path) -> None:
    """A job of its own, because this list is all that changes when the corpus moves."""
    write_rejections(output, _rejections(corpus_path, analyses))


def starts_inside_document(counts: Path, shard: str) -> bool:
    """`counts` is the folder that `merge_counts` wrote."""
    return shard in read_json(counts / "continuing.json")


def _rejections(corpus_path: Path | None, analyses: list[Path]) -> list[Rejection]:
    rows = (row for folder in analyses for row in read_rejections(folder / "rejected.tsv"))
    return located(rows, corpus_path)
