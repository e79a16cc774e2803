"""Kaldi script files, which index archives by key."""

from collections.abc import Iterable
from pathlib import Path


def write_scp(path: Path, entries: Iterable[tuple[str, Path, int]]) -> None:
    """Write (key, archive, offset) lines in Kaldi's order, which is that of the keys' bytes."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{key} {archive}:{offset}\n" for key, archive, offset in sorted(entries))
