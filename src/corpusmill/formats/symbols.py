"""Symbol tables, as icefall's tokens.txt: one `symbol id` line for each id, from 0."""

from collections.abc import Iterable
from pathlib import Path


def write_symbols(path: Path, symbols: Iterable[str]) -> None:
    lines = (f"{symbol} {number}\n" for number, symbol in enumerate(symbols))
    path.write_text("".join(lines), encoding="utf-8")
