"""Reading a text shard whose lines are transcripts."""

from dataclasses import replace
from pathlib import Path

from corpusmill.records import TextShard


def with_transcripts(shard: TextShard, gathered: Path | None) -> TextShard:
    """With the lines that `gather_transcripts` wrote, if it is such a shard."""
    lines = gathered.read_bytes().decode().split("\n")[:-1] if gathered else None
    return shard if lines is None else replace(shard, lines=tuple(lines))
