"""Metadata beside the exports' own columns."""

from corpusmill.config.measures import MEASURES
from corpusmill.records import Metadata

_OWN = {
    *("id", "source_id", "audio", "text", "speaker", "words", "origin"),
    *("corpus", "split", "suspect"),
}
_PREFIX = "metadata_"


def column_of(field: str) -> str:
    """A field that has the name of one of ours, such as `score`, becomes `metadata_score`."""
    stem = field
    while stem.startswith(_PREFIX):
        stem = stem.removeprefix(_PREFIX)
    return _PREFIX + field if stem in _OWN or stem in MEASURES else field


def as_columns(metadata: Metadata) -> Metadata:
    return {column_of(field): value for field, value in metadata.items()}
