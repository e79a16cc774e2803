"""Merging a corpus's feature shards into one index."""

from pathlib import Path

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import check_rejected_share, describe_account, read_rejections
from corpusmill.formats.scp import write_scp
from corpusmill.workflow.planning.jobs import Outcome


def index_features(
    corpus: str, max_share: float, features: list[Path], rejected: Path, output: Path
) -> Outcome:
    """Write feats.scp, unless too much of the corpus has no features."""
    shards = map(FeatureShard, features)
    entries = [(e.id, s.archive, e.offset) for s in shards for e in s.entries.values()]
    rejections = read_rejections(rejected)
    listed_in = rejected.with_name("rejected.tsv")  # The copy that users open.
    check_rejected_share(corpus, rejections, len(entries), max_share, listed_in)
    write_scp(output, entries)
    return Outcome(describe_account(f"Speech corpus {corpus}", rejections, len(entries)))
