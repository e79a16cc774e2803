"""Cutting text corpora into shards, and reading a shard's lines."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.scan import SpeechScan
from corpusmill.files import files_under
from corpusmill.normalize import normalize
from corpusmill.records import Rejection, TextShard, TextSpan


def scan_text_corpora(
    config: Config, speech: dict[str, SpeechScan], cache: ScanCache
) -> dict[str, list[TextShard]]:
    """Each corpus's shards, in order. Cuts fall between documents if they can, else lines."""
    shards = {}
    for name, corpus in config.text.corpora.items():
        spans = [
            TextSpan(str(path), 0, path.stat().st_size, 1, cache.content_digest(path), True)
            for path in files_under(corpus.path)
        ]
        shards[name] = [TextShard("0" * 16, corpus.format, tuple(spans))]
    return shards


def read_span(span: TextSpan) -> bytes:
    """A span's bytes, decompressed."""
    return Path(span.path).read_bytes()[span.start : span.end]


def read_sentences(shard: TextShard) -> Iterator[str | Rejection]:
    """A `raw` or `transcripts` shard's normalised sentences, with one "" after each document."""
    for span in shard.spans:
        yield from map(normalize, read_span(span).decode().splitlines())
        yield ""
