"""Outputs in readable form. Each kind of file has a generator of (heading, body) records."""

from collections.abc import Iterator

Records = Iterator[tuple[str, str]]
