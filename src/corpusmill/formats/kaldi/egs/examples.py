"""nnet2 examples ("egs"): the labels of a few frames, and the inputs that go with them.

    <NnetExample> <Lab1> labels <InputFrames> matrix <LeftContext> n <SpkInfo> vector </NnetExample>

`<Lab2>` holds soft labels, and the old `<Labels>` those of one frame. An example's inputs are
kept as the bytes from `<InputFrames>` on, so passing them through cannot change a feature.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.egs.labels import (
    LABEL_BYTES,
    MAX_FRAMES,
    Labels,
    as_array,
    frame_count,
    pairs,
    parse_integers,
    read_soft,
    simplify,
)
from corpusmill.formats.kaldi.tables import compression
from corpusmill.formats.kaldi.tables.compression import Floats, Shape
from corpusmill.formats.kaldi.tables.cursor import (
    BINARY_MARK,
    Cursor,
    FormatError,
    shown,
    sized_int,
)
from corpusmill.formats.kaldi.tables.matrices import (
    as_features,
    matrix_text,
    read_features,
    read_shape,
    read_values,
    read_vector,
    vector_text,
)
from corpusmill.formats.kaldi.tables.spans import ByteSpans

_HARD_START, _SOFT_START = b"<NnetExample> <Lab1> ", b"<NnetExample> <Lab2> "
_END = b"</NnetExample> "
_MAX_MATRIX_VALUES = 2**25  # Two hours of 40 dimensions


@dataclass(frozen=True)
class InputLayout:
    """All that fixes the bytes of an example's inputs, other than their values."""

    shape: Shape
    left_context: int
    speaker_dim: int

    @cached_property
    def fixed(self) -> dict[str, bytes]:
        """The bytes before the matrix, between it and the speaker vector, and after that."""
        context, speaker = sized_int(self.left_context), sized_int(self.speaker_dim)
        return {
            "before": b"<InputFrames> %b " % self.shape.token,
            "between": b"<LeftContext> %b<SpkInfo> FV %b" % (context, speaker),
            "after": _END,
        }

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.fixed.values())) + self.shape.size + 4 * self.speaker_dim

    @cached_property
    def dtype(self) -> np.dtype:
        before, between, after = ((name, f"V{len(text)}") for name, text in self.fixed.items())
        speaker = ("speaker", "<f4", (self.speaker_dim,))
        return np.dtype([before, ("matrix", self.shape.dtype), between, speaker, after])


class NnetExample(NamedTuple):
    labels: Labels
    inputs: bytes
    layout: InputLayout


def pack_inputs(
    features: Floats, firsts: Ints, rows: int, left_context: int, speakers: Floats
) -> tuple[NDArray[np.void], InputLayout]:
    """The inputs of examples that have `rows` rows from `firsts[i]` on, and `speakers[i]`."""
    from corpusmill.formats.kaldi.tables.compressor import (
        compress,  # Relabelling starts without numba.
    )

    shape = compression.automatic_shape(rows, features.shape[1])
    layout = _layout(shape, left_context, speakers.shape[1])
    packed = np.empty(len(firsts), layout.dtype)
    for name, text in layout.fixed.items():
        packed[name] = np.void(text)
    compress(features, firsts, rows, packed["matrix"])
    packed["speaker"] = speakers
    return packed, layout


def unpack_inputs(inputs: NDArray[np.void]) -> tuple[Floats, Floats]:
    """The frames and the speaker vectors in an array of some `InputLayout.dtype`."""
    return compression.decompress(inputs["matrix"]), inputs["speaker"]


def read_example(cursor: Cursor, binary: bool) -> NnetExample:
    """Read any form, and give the binary one that Kaldi would write back."""
    labels = _read_labels(cursor, binary)
    inputs, layout = _read_inputs(cursor, binary)
    if not 0 < (frames := frame_count(labels)) <= layout.shape.rows - layout.left_context:
        raise FormatError(
            f"{frames} labelled frames after a left context of {layout.left_context} do not make "
            f"an example with {layout.shape.rows} input frames"
        )
    return NnetExample(labels, inputs, layout)


def labels_binary(labels: Labels) -> bytes:
    """The start of a binary example, up to its inputs."""
    if isinstance(labels, bytes):
        return _HARD_START + sized_int(frame_count(labels)) + labels
    return b"".join([_SOFT_START, sized_int(len(labels)), *labels])


def hard_openings(frames: Ints) -> ByteSpans:
    """What lies between the key and the labels of examples with so many hard labels."""
    distinct, which = np.unique(frames, return_inverse=True)
    openings = [BINARY_MARK + _HARD_START + sized_int(count) for count in distinct.tolist()]
    return ByteSpans.of(openings).take(which)


def example_text(example: NnetExample) -> bytes:
    frames, speakers = unpack_inputs(np.frombuffer(example.inputs, example.layout.dtype))
    return b"%b<InputFrames> %b<LeftContext> %d <SpkInfo> %b%b" % (
        b"".join(_labels_text(example.labels)),
        matrix_text(frames[0]),
        example.layout.left_context,
        vector_text(speakers[0]),
        _END,
    )


_layout = lru_cache(maxsize=1024)(InputLayout)


def _labels_text(labels: Labels) -> Iterator[bytes]:
    if isinstance(labels, bytes):
        yield _HARD_START + b"[ %b]\n" % b"".join(b"%d " % n for n in as_array(labels).tolist())
        return
    yield _SOFT_START + b"%d " % len(labels)
    for found in map(pairs, labels):
        yield b"%d " % len(found)
        yield from (b"%d %.7g " % pair for pair in found)


def _read_labels(cursor: Cursor, binary: bool) -> Labels:
    if (token := cursor.word()) != b"<NnetExample>":
        raise FormatError(f"expected an nnet2 example, <NnetExample>, not {shown(token[:40])}")
    token = cursor.word()
    if token == b"<Labels>":
        return simplify(read_soft(cursor, binary, 1))
    if token not in (b"<Lab1>", b"<Lab2>"):
        raise FormatError(f"expected <Lab1>, <Lab2> or <Labels>, not {shown(token[:40])}")
    if token == b"<Lab1>" and not binary:
        cursor.expect(b"[")
        return parse_integers(cursor.until(b"]"))
    frames = cursor.count(binary, MAX_FRAMES)
    if token == b"<Lab1>":
        return cursor.take(frames * LABEL_BYTES)
    return simplify(read_soft(cursor, binary, frames))


def _read_inputs(cursor: Cursor, binary: bool) -> tuple[bytes, InputLayout]:
    cursor.expect(b"<InputFrames>")
    matrix = _read_input_frames(cursor, binary)
    cursor.expect(b"<LeftContext>")
    left_context = cursor.count(binary)
    cursor.expect(b"<SpkInfo>")
    speaker = read_vector(cursor, binary)
    cursor.expect(_END.strip())
    if isinstance(matrix, np.ndarray):
        first = np.zeros(1, np.int64)
        packed, layout = pack_inputs(matrix, first, len(matrix), left_context, speaker[None])
        inputs = packed.tobytes()
    else:
        layout = _layout(matrix[0], left_context, len(speaker))
        before, between, after = layout.fixed.values()
        inputs = b"".join([before, matrix[1], between, speaker.tobytes(), after])
    return inputs, layout


def _read_input_frames(cursor: Cursor, binary: bool) -> tuple[Shape, bytes] | Floats:
    """A compressed matrix as it is stored, or the values of any other."""
    if not binary:
        frames = read_features(cursor, binary)
    elif (shape := read_shape(cursor)).rows * shape.columns > _MAX_MATRIX_VALUES:
        raise FormatError(f"{shape.rows} by {shape.columns} inputs are too many; it is corrupt")
    elif shape.token in compression.TOKENS:
        return shape, cursor.take(shape.size)
    else:
        frames = as_features(read_values(cursor, shape))
    if not frames.size:
        raise FormatError("an example has no input frames")
    return frames
