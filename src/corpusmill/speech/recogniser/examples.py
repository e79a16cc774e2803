"""A shard's examples, as training and scoring read them.

index.jsonl   an `Example` for each
fbank.bin     their `Inputs`, end to end
encoded.bin
phones.bin    for each frame, its phone's number in phones.json; 0 in a pause, -1 if not aligned
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import read_json, read_records, write_json, write_records
from corpusmill.speech.recogniser.hearing import Inputs

UNALIGNED = -1
Phones = list[tuple[str, int, int]] | None
"""Each one's label, first frame and end."""


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    speaker: str
    split: str
    text: str
    speed: float = 1.0
    word_edges: tuple[int, ...] = ()
    """The frames before, between and after the words of `text`, if those are known."""
    word_scores: tuple[float, ...] = ()
    """How well each of those words fits its audio, unless they are all to be believed."""
    frames: tuple[int, int] = (0, 0)
    rows: tuple[int, int] = (0, 0)
    widths: tuple[int, int] = (0, 0)

    @property
    def length(self) -> int:
        return self.frames[1] - self.frames[0]


def write_examples(folder: Path, examples: Iterable[tuple[Example, Inputs, Phones]]) -> None:
    folder.mkdir()
    index, numbers, frame, row = [], {"": 0}, 0, 0
    with (
        (folder / "fbank.bin").open("wb") as fbank,
        (folder / "encoded.bin").open("wb") as encoded,
        (folder / "phones.bin").open("wb") as labelled,
    ):
        for example, inputs, phones in examples:
            labels = np.full(len(inputs.fbank), UNALIGNED if phones is None else 0, np.int16)
            for phone, start, end in phones or ():
                labels[start:end] = numbers.setdefault(phone, len(numbers))
            for file, array in (
                (fbank, inputs.fbank),
                (encoded, inputs.encoded),
                (labelled, labels),
            ):
                file.write(array.tobytes())
            frames, rows = (frame, frame + len(labels)), (row, row + len(inputs.encoded))
            widths = inputs.fbank.shape[1], inputs.encoded.shape[1]
            index.append(replace(example, frames=frames, rows=rows, widths=widths))
            frame, row = frames[1], rows[1]
    write_records(folder / "index.jsonl", index)
    write_json(folder / "phones.json", [*numbers])


class ExampleShard:
    """Arrays are read as they are needed, so memory does not grow with the corpus."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.corpus = folder, folder.parents[2].name
        self.examples = [*read_records(folder / "index.jsonl", Example)]
        self.phones: list[str] = read_json(folder / "phones.json")

    def inputs(self, one: Example) -> Inputs:
        return Inputs(
            self._read("fbank.bin", np.float16, one.frames, one.widths[0]),
            self._read("encoded.bin", np.float16, one.rows, one.widths[1]),
        )

    def labels(self, one: Example) -> NDArray[np.int16]:
        return self._read("phones.bin", np.int16, one.frames, 1)[:, 0]

    def _read(self, name: str, dtype: type, span: tuple[int, int], width: int) -> np.ndarray:
        rows, offset = span[1] - span[0], span[0] * width * np.dtype(dtype).itemsize
        return np.fromfile(self._folder / name, dtype, rows * width, offset=offset).reshape(
            rows, width
        )
