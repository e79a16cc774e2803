"""The kinds of files under `output_dir`, each named by its path from there."""

import re

CORRECTABLE = (".TextGrid", ".eaf")
_WORKING = re.compile(
    r"\w+/[^/]+/(shards/|baselines/)|speech/training/|text/(counts/|mlm/items/|mlm/sifted$)"
)
_BINARY = (".ark", ".bin", ".gz", ".h5", ".model", ".npy", ".npz", ".parquet", ".safetensors")
_INDEX = re.compile(r"speech/[^/]+/[^/]+\.scp")
_SIDE_FILE = re.compile(r"speech/[^/]+/elan/.+\.(pfsx|eaf\.\d{3})")


def is_working_file(file: str) -> bool:
    """Whether only other stages open it."""
    return bool(_WORKING.match(file))


def is_editable(file: str) -> bool:
    """Whether a person might edit it."""
    return not is_working_file(file) and not file.endswith(_BINARY)


def is_index(file: str) -> bool:
    """Whether it lists places in archives, which it must match."""
    return bool(_INDEX.fullmatch(file))


def is_side_file(file: str) -> bool:
    """ELAN saves its view and its backups beside any file that it opens."""
    return bool(_SIDE_FILE.fullmatch(file))
