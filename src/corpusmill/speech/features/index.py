"""Merging a corpus's feature shards into one index."""

from pathlib import Path

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.scp import write_scp


def index_features(features: list[Path], output: Path) -> None:
    shards = map(FeatureShard, features)
    write_scp(output, ((e.id, s.archive, e.offset) for s in shards for e in s.entries.values()))
