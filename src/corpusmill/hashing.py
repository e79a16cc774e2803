"""Hashes that are the same in every process, unlike Python's own."""

import hashlib
from pathlib import Path

DIGEST_LENGTH = 32


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:  # noqa: PTH123 - a Path per file slows a large scan
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def stable_int(*parts: object) -> int:
    """A 64-bit number fixed by `parts`: a seed, or a random-looking sort key."""
    text = "\0".join(map(str, parts))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def stable_fraction(*parts: object) -> float:
    """A number in [0, 1) fixed by `parts`."""
    return (stable_int(*parts) >> 11) / 2**53
