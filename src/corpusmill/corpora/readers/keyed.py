"""Files of `key value` lines, as Kaldi and LibriSpeech keep them."""

from pathlib import Path
from typing import NamedTuple

from corpusmill.corpora.files.lines import read_lines
from corpusmill.records import Rejection


class Keyed(NamedTuple):
    source: str
    value: str | Rejection


def read_keyed(path: Path, encoding: str) -> dict[str, list[Keyed]]:
    """Each key's lines, in the file's order."""
    keys: dict[str, list[Keyed]] = {}
    name = str(path)
    for number, line in read_lines(path, encoding):
        if isinstance(line, Rejection):
            keys.setdefault(line.id, []).append(Keyed(line.source, line))
        elif fields := line.split(None, 1):
            value = fields[1].rstrip() if len(fields) > 1 else ""
            keys.setdefault(fields[0], []).append(Keyed(f"{name}:{number}", value))
    return keys
