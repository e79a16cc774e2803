"""Audio files that lie inside a Parquet file, as Hugging Face stores them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpusmill.errors import ChangedInputError
from corpusmill.hashing import digest
from corpusmill.records import Clip

_BATCH_ROWS = 8
_BUFFER_BYTES = 1 << 20


def open_parquet(path: str) -> Any:
    """With a buffer, or Arrow would read each column of a row group whole."""
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False)


def read_rows(file: Any, columns: list[str], group: int | None = None) -> Iterator[dict[str, Any]]:
    """The rows of one row group, or of all."""
    groups = None if group is None else [group]
    for batch in file.iter_batches(_BATCH_ROWS, groups, columns, use_threads=False):
        yield from batch.to_pylist()


def content_of(cell: Any) -> tuple[bytes | None, str]:
    """A cell's audio file, and the name that it had."""
    if not isinstance(cell, dict):
        return cell, ""
    if not cell.get("bytes") and cell.get("array") is not None and cell.get("sampling_rate"):
        return _as_wav(cell["array"], cell["sampling_rate"]), cell.get("path") or ""
    return cell.get("bytes"), cell.get("path") or ""


def _as_wav(array: list[Any], sample_rate: float) -> bytes:
    """For audio that was saved decoded. libsndfile would put the date into a file of floats."""
    import numpy as np
    from scipy.io import wavfile

    samples = np.asarray(array)
    samples = samples.T if len(samples) < samples.shape[-1] else samples  # Channels may come first.
    scale = 2**15 if samples.dtype.kind == "i" else 1
    wavfile.write(file := BytesIO(), round(sample_rate), samples.astype(np.float32) / scale)
    return file.getvalue()


def save_audio(cell: Any, folder: Path, stem: str) -> Path:
    content, name = content_of(cell)
    path = folder / (stem + ".mp3" * name.lower().endswith(".mp3"))  # Its decoder needs silencing.
    path.write_bytes(content or b"")
    return path


@contextmanager
def unpacked(clips: list[Clip]) -> Iterator[list[Clip]]:
    """The same clips, with each embedded one in a temporary file. A row group is read once."""
    wanted: dict[tuple[str, str], dict[int, Clip]] = defaultdict(dict)
    for clip in clips:
        if clip.cell:
            wanted[clip.path, clip.cell[0]][clip.cell[1]] = clip
    if not wanted:
        yield clips
        return
    with TemporaryDirectory(prefix="corpusmill-") as folder:
        saved = {}
        for (path, column), rows in wanted.items():
            for row, cell in _cells(path, column, rows):
                clip = rows[row]
                if not clip.digest or clip.digest == digest(content_of(cell)[0] or b""):
                    file = save_audio(cell, Path(folder), clip.id)
                    saved[clip.id] = replace(clip, path=str(file), digest="", cell=None)
            if any(clip.id not in saved for clip in rows.values()):
                raise ChangedInputError(path)
        yield [saved.get(clip.id, clip) for clip in clips]


def _cells(path: str, column: str, rows: Collection[int]) -> Iterator[tuple[int, Any]]:
    with open_parquet(path) as file:
        end = 0
        for group in range(file.num_row_groups):
            first, end = end, end + file.metadata.row_group(group).num_rows
            last = max((row for row in rows if first <= row < end), default=-1)
            found = zip(range(first, last + 1), read_rows(file, [column], group), strict=False)
            yield from ((row, cells.get(column)) for row, cells in found if row in rows)
