"""Merging a corpus's feature shards into one index."""

from pathlib import Path

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import check_rejected_share, describe_account, read_rejections
from corpusmill.formats.scp import write_scp
from corpusmill.formats.transcripts import read_resolution
from corpusmill.workflow.planning.jobs import Outcome


def index_features(
    corpus: str,
    max_share: float,
    features: list[Path],
    resolutions: list[Path],
    rejected: Path,
    output: Path,
) -> Outcome:
    """Write feats.scp, unless too much of the corpus has no features."""
    shards = map(FeatureShard, features)
    entries = [(e.id, s.archive, e.offset) for s in shards for e in s.entries.values()]
    left_out = read_resolution(resolutions).left_out
    entries = [entry for entry in entries if entry[0] not in left_out]
    rejections = read_rejections(rejected)
    check_rejected_share(corpus, rejections, len(entries), max_share, rejected)
    write_scp(output, entries)
    return Outcome(
        describe_account(
            f"Speech corpus {corpus}", rejections, len(entries), listed_in=rejected.name
        )
    )
