"""What a corpus says of a record beside its audio, text, speaker, times and split."""

import json
import math
from collections.abc import Iterable
from typing import Any

from corpusmill.records import Metadata


def metadata_of(fields: Iterable[tuple[Any, Any]]) -> Metadata:
    """Text and numbers stay as they are, so `007` keeps its zeros. Anything else becomes text."""
    found = ((str(name).strip(), _plain(value)) for name, value in fields if value is not None)
    return {_writable(name): value for name, value in found if name and value != ""}


def _plain(value: Any) -> str | int | float:
    if isinstance(value, float):
        return value if math.isfinite(value) else ""
    if isinstance(value, int) and abs(value) < 2**53:  # Parquet and browsers hold these exactly.
        return value
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True) if value else ""
    return _writable(str(value).strip())


def _writable(text: str) -> str:
    """A byte that is not of the corpus's encoding is spelled out, and costs no record."""
    return text.encode(errors="backslashreplace").decode()
