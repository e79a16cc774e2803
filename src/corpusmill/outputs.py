"""The kinds of files under `output_dir`, each named by its path from there."""

import gzip
import os
import re
import tarfile
import zlib
from contextlib import suppress
from pathlib import Path

CORRECTABLE = (".TextGrid", ".eaf")
_WORKING = re.compile(
    r"\w+/[^/]+/(shards/|baselines/|rejected_audio)|speech/training/|text/(counts/|mlm/items/|mlm/sifted$)"
)
_ARRAYS = (".ark", ".bin", ".h5", ".model", ".npy", ".npz", ".safetensors")
_INDEX = re.compile(r"speech/[^/]+/(dev/|test/)?[^/]+\.scp")
_SIDE_FILE = re.compile(r"speech/[^/]+/elan/.+\.(pfsx|eaf\.\d{3})")


def is_working_file(file: str) -> bool:
    """Whether only other stages open it."""
    return bool(_WORKING.match(file))


def is_editable(file: str) -> bool:
    """Whether a person might change it, by hand or with a program."""
    return not is_working_file(file)


def is_bulky(file: str) -> bool:
    """Whether it may be too large to read at every build, and hardly keeps its size if changed."""
    return file.endswith((".ark", ".gz", ".parquet", ".tar"))


def looks_whole(path: Path) -> bool:
    """Whether it ends as its format does, so that a change to it is no mere truncation.

    Every text output ends with a line break, and so does a file that Praat has saved.
    """
    with path.open("rb") as file:
        start, size = file.read(8), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 4))
        end = file.read()
    if path.suffix == ".gz":
        with suppress(OSError, EOFError, zlib.error), gzip.open(path) as packed:
            return packed.seek(0, os.SEEK_END) >= 0 and size > 0
    if path.suffix == ".tar":
        return size % tarfile.RECORDSIZE == 0 and end == bytes(4)
    if path.suffix == ".wav":
        return int.from_bytes(start[4:], "little") == size - len(start)
    return end.endswith(b"PAR1" if path.suffix == ".parquet" else b"\n") and path.suffix != ".gz"


def is_kept_if_changed(file: str) -> bool:
    """Arrays cannot be checked, and an index of archives must match them, so those get a copy."""
    return is_editable(file) and not (file.endswith(_ARRAYS) or _INDEX.fullmatch(file))


def is_side_file(file: str) -> bool:
    """ELAN saves its view and its backups beside any file that it opens."""
    return bool(_SIDE_FILE.fullmatch(file))
