"""The header of a saved analyzer, which planning reads without loading the model."""

from pathlib import Path

from corpusmill.files import read_versioned

HEADER = "analyzer.json"
VERSION = 1


def check_saved(folder: Path) -> None:
    read_versioned(folder / HEADER, "a saved analyzer", VERSION)
