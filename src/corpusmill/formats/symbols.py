"""Symbol tables, as icefall's tokens.txt: one `symbol id` line for each id, from 0."""

from collections.abc import Iterable
from pathlib import Path


def write_symbols(path: Path, symbols: Iterable[str]) -> None:
    lines = (f"{symbol} {number}\n" for number, symbol in enumerate(symbols))
    path.write_text("".join(lines), encoding="utf-8")


def read_symbols(folder: Path) -> list[str]:
    """The symbols of tokens.txt, by id."""
    lines = (folder / "tokens.txt").read_text(encoding="utf-8").split("\n")[:-1]
    return [line.rpartition(" ")[0] for line in lines]
