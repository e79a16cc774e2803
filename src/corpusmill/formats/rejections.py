"""rejected.tsv, the account of every record that was left out."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.spreadsheets import (
    formula_unescaped,
    write_table,
)
from corpusmill.records import GAP, Rejection
from corpusmill.wording import count, first_few

SKIPPED_FILE = "skipped_file"
"""The reason for a file that lies among a corpus's own, such as its licence. It is no error."""
DROPPED = "dropped_in_review"
"""The reason for what a person chose to leave out. It never stops a build."""

_COLUMNS = ("id", "source", "reason", "detail")
_CORPUS = "{the corpus}"


class RecordError(UserError):
    """One record is unusable. `reason` is its entry in rejected.tsv."""

    def __init__(self, reason: str, detail: str, source: str = "") -> None:
        super().__init__(detail)
        self.reason = reason
        self.source = source
        """The line at fault, if the record is spread over several."""

    def rejection(self, id: str, source: str = "") -> Rejection:
        return Rejection(id, self.source or source, self.reason, str(self))


def write_rejections(path: Path, rejections: Iterable[Rejection]) -> None:
    """Without the gaps between annotations, in which nothing was recognised."""
    write_table(path, _COLUMNS, (astuple(row) for row in rejections if row.reason != GAP))


def is_list_of_rejections(path: Path) -> bool:
    header = "\t".join(_COLUMNS).encode() + b"\n"
    with path.open("rb") as file:
        return file.read(len(header)) == header


def read_rejections(path: Path) -> list[Rejection]:
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [Rejection(*map(formula_unescaped, row)) for row in rows]


def portable(rejections: Iterable[Rejection], corpus_path: Path | None) -> list[Rejection]:
    """With a mark for the corpus's path, so that a shard's list outlasts a move."""
    return _substituted(rejections, str(corpus_path or _CORPUS), _CORPUS)


def located(rejections: Iterable[Rejection], corpus_path: Path | None) -> list[Rejection]:
    """The inverse of `portable`."""
    return _substituted(rejections, _CORPUS, str(corpus_path or _CORPUS))


def reason_to_retry(rejections: Iterable[Rejection]) -> str:
    """Why a job should run again, if the machine and not the data caused one of its rejections."""
    lacked_program = any(row.reason == "missing_program" for row in rejections)
    return "to try again the commands whose program was missing" if lacked_program else ""


def describe_account(
    title: str,
    rejections: Sequence[Rejection],
    kept: int,
    noun: str = "utterance",
    listed_in: str = "rejected.tsv",
) -> str:
    """A corpus's line at the end of a build."""
    reasons = Counter(row.reason for row in rejections if row.reason != SKIPPED_FILE)
    causes = first_few(f"{number:,} {reason}" for reason, number in reasons.most_common())
    details = f" ({causes}; see {listed_in})" if causes else ""
    return f"{title}: {count(kept, noun)} kept, {reasons.total():,} rejected{details}"


def check_rejected_share(
    corpus: str,
    rejections: Sequence[Rejection],
    kept: int,
    max_share: float,
    listed_in: Path | None = None,
) -> None:
    """Stop the build if nothing was kept, or if too much was rejected."""
    rejections = [rejection for rejection in rejections if rejection.reason != SKIPPED_FILE]
    total = kept + len(rejections)
    if total == 0:
        raise UserError(f"Corpus {corpus!r} has no records. Check its `path` and `format`.")
    if kept:
        rejections = [rejection for rejection in rejections if rejection.reason != DROPPED]
        if len(rejections) <= max_share * total:
            return
    examples = {rejection.reason: rejection for rejection in reversed(rejections)}
    reasons = "".join(
        f"\n  {number} {reason}, such as {examples[reason].source}: {examples[reason].detail}"
        for reason, number in Counter(r.reason for r in rejections).most_common()
    )
    remedy = f"Mend them, or raise `max_rejected_share` ({max_share:g})." if kept else "Mend them."
    listing = (
        f"They are listed in {listed_in}."
        if listed_in
        else "To list them all, run: corpusmill check CONFIG --output rejected.tsv"
    )
    raise UserError(
        f"Corpus {corpus!r}: {len(rejections)} of {total} records were rejected.{reasons}\n"
        f"{remedy} {listing}"
    )


def _substituted(rejections: Iterable[Rejection], old: str, new: str) -> list[Rejection]:
    return [Rejection(*(cell.replace(old, new) for cell in astuple(row))) for row in rejections]
