"""Showing a Kaldi table to a person, whatever kind of object it holds."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.kaldi.egs.examples import NnetExample, read_example, unpack_inputs
from corpusmill.formats.kaldi.egs.labels import (
    MAX_FRAMES,
    Labels,
    as_array,
    frame_count,
    pairs,
    read_cells,
    read_soft,
    simplify,
)
from corpusmill.formats.kaldi.tables.cursor import SIZED_INT, Cursor
from corpusmill.formats.kaldi.tables.matrices import PLAIN_VECTORS, read_matrix, read_vector
from corpusmill.formats.kaldi.tables.reader import read_table
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams

_MAX_LABEL_RUNS = 40
_TEXT_LOOKAHEAD_BYTES = 64


def render_table(
    table: str | Path, wanted: Callable[[str], bool] | None = None
) -> Iterator[tuple[str, str]]:
    """Each record's key and a few lines about it, read only as they are asked for.

    `table` is a Kaldi specifier or a file. Commands are not run: looking at a file must be safe.
    """

    def is_wanted(key: bytes) -> bool:
        return wanted is None or wanted(key.decode(errors="replace"))

    streams = Streams(allow_commands=False)
    for key, value in read_table(streams, ReadSpecifier.of_file(table), _read_any, is_wanted):
        yield key.decode(errors="replace"), _render(value)


def _read_any(cursor: Cursor, binary: bool) -> NnetExample | Labels | NDArray[Any] | str:
    ahead = cursor.peek(_TEXT_LOOKAHEAD_BYTES)
    if ahead.startswith(b"<Nnet"):
        return read_example(cursor, binary)
    # Only a matrix breaks the line after its bracket. Other text is readable as it stands.
    if not binary and ahead.split(b"\n")[0].strip() != b"[":
        return cursor.line().decode(errors="replace").strip()
    if ahead[:2] in PLAIN_VECTORS:
        return read_vector(cursor, binary)
    return _read_labels(cursor) if ahead.startswith(b"\4") else read_matrix(cursor, binary)


def _render(value: NnetExample | Labels | NDArray[Any] | str) -> str:
    match value:
        case str():
            return value
        case NnetExample():
            return _example(value)
        case np.ndarray(ndim=1):
            return f"vector of {len(value)}\n{_values(value)}"
        case np.ndarray():
            return _matrix(value)
        case _:
            return f"{frame_count(value)} frames: {_labels(value)}"


def _read_labels(cursor: Cursor) -> Labels:
    """Posteriors open as an alignment does, but more numbers follow where that would end."""
    frames = cursor.count(True, MAX_FRAMES)
    size = frames * SIZED_INT.size
    cursor.take(size)
    cursor.at -= size
    if cursor.peek(size + 1)[size:] == b"\4":
        return simplify(read_soft(cursor, True, frames))
    return read_cells(cursor, frames)


def _example(example: NnetExample) -> str:
    labels, inputs, layout = example
    (frames,), (speaker,) = unpack_inputs(np.frombuffer(inputs, layout.dtype))
    count = frame_count(labels)
    lines = [
        f"example of {count} frames, with {layout.left_context} before and "
        f"{len(frames) - count - layout.left_context} after",
        f"labels: {_labels(labels)}",
        f"{layout.shape.token.decode()} {_matrix(frames)}",
    ]
    return "\n".join(lines + [f"speaker: {_values(speaker)}"] * bool(speaker.size))


def _labels(labels: Labels) -> str:
    """A run is written `7×3`, and a soft frame `(7:0.6 8:0.4)`."""
    if isinstance(labels, bytes):
        names = list(map(str, as_array(labels).tolist()))
    else:
        names = ["(" + " ".join(f"{n}:{w:.3g}" for n, w in pairs(frame)) + ")" for frame in labels]
    runs = [(name, len(list(run))) for name, run in groupby(names)]
    words = [f"{name}×{length}" if length > 1 else name for name, length in runs]
    return " ".join(words[:_MAX_LABEL_RUNS] + ["..."] * (len(words) > _MAX_LABEL_RUNS))


def _matrix(matrix: NDArray[Any]) -> str:
    return f"matrix of {len(matrix)} by {matrix.shape[1]}\n{_values(matrix)}"


def _values(values: NDArray[Any]) -> str:
    return np.array2string(values, 100, precision=3, suppress_small=True, threshold=64)
