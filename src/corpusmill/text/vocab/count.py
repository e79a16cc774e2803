"""Merging the counts of a corpus's shards."""

from pathlib import Path

from corpusmill.formats.rejections import (
    check_rejected_share,
    describe_account,
    located,
    read_rejections,
    write_rejections,
)
from corpusmill.formats.text.analyses import count_names
from corpusmill.formats.text.counts import Counts
from corpusmill.formats.text.fates import KEPT, REPEATED, UNCLEAN, Fate
from corpusmill.records import Rejection
from corpusmill.text.sifting.parts import Parts
from corpusmill.wording import count
from corpusmill.workflow.planning.jobs import Outcome


def merge_counts(
    corpus: str,
    max_rejected_share: float,
    corpus_path: Path | None,
    analyses: list[Path],
    sifted: Path | None,
    output: Path,
) -> Outcome:
    """Write a corpus's counts: the names in its training part, and the totals of all it keeps."""
    counts = Counts()
    for folder in analyses:
        counts.add(_sifted(folder, sifted) if sifted else Counts.load(folder / "counts.json"))
    rejections = _rejections(corpus_path, analyses)
    kept, held, dropped = (counts.totals[key] for key in ("sentences", "held_out", "dropped"))
    read = kept + dropped + counts.totals["unclean"]
    check_rejected_share(corpus, rejections, read, max_rejected_share)
    output.mkdir()
    counts.save(output / "counts.json")
    account = describe_account(f"Text corpus {corpus}", rejections, kept, "sentence")
    account += f", {count(dropped, 'repeat')} dropped" * bool(dropped)
    return Outcome(account + f"; {held:,} of the kept are held out" * bool(held))


def list_text_rejections(corpus_path: Path | None, analyses: list[Path], output: Path) -> None:
    """A job of its own, because this list is all that changes when the corpus moves."""
    write_rejections(output, _rejections(corpus_path, analyses))


def _sifted(analyses: Path, sifted: Path) -> Counts:
    parts = Parts(analyses, sifted)
    counts = count_names(parts.of(Fate.TRAIN))
    training_documents, counts.totals = counts.totals["documents"], parts.of(*KEPT).totals
    counts.totals.update(
        training_documents=training_documents,
        held_out=parts.count(Fate.HELD_OUT),
        dropped=parts.count(*REPEATED),
        unclean=parts.count(*UNCLEAN),
    )
    return counts


def _rejections(corpus_path: Path | None, analyses: list[Path]) -> list[Rejection]:
    rows = (row for folder in analyses for row in read_rejections(folder / "rejected.tsv"))
    return located(rows, corpus_path)
