"""The account of a speech corpus: what was rejected at any stage, and what was kept."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from corpusmill.files import write_json
from corpusmill.formats.decisions import Decided
from corpusmill.formats.rejections import (
    check_rejected_share,
    describe_account,
    read_rejections,
    write_rejections,
)
from corpusmill.formats.spreadsheets import write_table
from corpusmill.formats.transcripts import read_resolution
from corpusmill.records import Rejection
from corpusmill.speech.segments.pieces import JOINER, PieceShard
from corpusmill.speech.selection.select import Selection
from corpusmill.wording import count, percent
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

SUMMARY_VERSION = 1
_MAX_SUSPECT_SHARE = 0.3  # Of the words. Right transcripts of hard recordings stay well below.
_GOOD_SCORE, _MAX_POOR_SHARE = 0.8, 0.5


def list_rejections(
    scanned: list[Rejection],
    origins: dict[str, tuple[str, str]],
    shards: list[Path],
    resolutions: list[Path],
    output: Path,
) -> None:
    """Write the scan's rejections, then the jobs'. `origins` maps ids to source id and source."""
    found = {r.id: r for folder in shards for r in read_rejections(folder / "rejected.tsv")}
    later = (found | {row.id: row for row in read_resolution(resolutions).rejections}).values()
    named = [_named(row, origins) for row in sorted(later, key=lambda row: row.id)]
    write_rejections(output, scanned + named)
    log.info("%d records were rejected when read, and %d later.", len(scanned), len(named))


def _named(row: Rejection, origins: dict[str, tuple[str, str]]) -> Rejection:
    """A segment that was dropped keeps its digest."""
    utterance = row.id if row.id in origins else row.id.rpartition(JOINER)[0]
    source_id, source = origins[utterance]
    return replace(row, id=source_id + row.id.removeprefix(utterance), source=source)


def check_rejections(
    corpus: str,
    max_share: float,
    rejected: Path,
    pieces: list[Path],
    resolutions: list[Path],
    selection: Selection,
    summary_out: Path,
    left_out_out: Path,
    unpaired: Decided | None = None,
    shares_aligner: bool = False,
) -> Outcome:
    """Count the corpus, and stop the build if too much of it was rejected.

    This is a job of its own because a job that fails leaves no output, and the user then needs
    rejected.tsv most.
    """
    counts: Counter[str] = Counter()
    milliseconds = suspect_words = poor_words = 0
    rows, last = [], ""
    for piece in (piece for folder in pieces for piece in PieceShard(folder)):
        is_first, last, words = piece.utterance != last, piece.utterance, len(piece.words)
        counts.update(kept=int(is_first), cuts=1, suspect=int(piece.suspect), words=words)
        suspect_words += words * piece.suspect
        poor_words += words * (piece.score < _GOOD_SCORE)
        milliseconds += round(piece.duration_s * 1000)
        if isinstance(row := selection.judge(piece), Rejection):
            rows.append((row.id, row.reason, row.detail))
    rejections, resolution = read_rejections(rejected), read_resolution(resolutions)
    (decided := resolution.decided).add(unpaired or Decided())
    check_rejected_share(corpus, rejections, counts["kept"], max_share, listed_in=rejected)
    summary = {
        "version": SUMMARY_VERSION,
        "records": counts["kept"] + len(rejections),
        "rejected": len(rejections),
        "reasons": dict(Counter(rejection.reason for rejection in rejections).most_common()),
        **counts,
        "hours": round(milliseconds / 3.6e6, 6),
    }
    write_json(summary_out, summary | ({"decisions": vars(decided)} if decided else {}))
    write_table(left_out_out, ("id", "reason", "detail"), sorted(rows))
    _warn_of_bad_fit(corpus, counts["words"], suspect_words, poor_words * shares_aligner)
    account = describe_account(f"Speech corpus {corpus}", rejections, counts["kept"])
    of_what = "" if counts["cuts"] == counts["kept"] else f" of {counts['cuts']:,} segments"
    decisions = f", {decided.tally}" if decided else ""
    if resolution.corrected_words:
        decisions += f", your times kept for {count(resolution.corrected_words, 'word')}"
    untrained = f"; {len(rows):,} left out of training (see left_out.tsv)" if rows else ""
    return Outcome(f"{account}, {counts['suspect']:,}{of_what} suspect{decisions}{untrained}")


def _warn_of_bad_fit(corpus: str, words: int, suspect: int, poor: int) -> None:
    if suspect > _MAX_SUSPECT_SHARE * words:
        log.warning(
            "The transcripts of speech corpus %s do not fit its audio: %s of the words are in "
            "suspect utterances or segments, whose timings cannot be trusted. Check that each "
            "transcript is its recording's own.",
            *(corpus, percent(suspect / words)),
        )
    if poor > _MAX_POOR_SHARE * words:
        log.warning(
            "Speech corpus %s fits badly an aligner that learned from other speech: %s of its "
            "words are in clips that score under %s. If it is in another language, set its "
            "`language` and train an aligner on it.",
            *(corpus, percent(poor / words), _GOOD_SCORE),
        )
