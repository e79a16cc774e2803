"""A PyTorch dataset over nnet2 examples, which needs no Kaldi."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints
from corpusmill.formats.kaldi.egs.block_reader import read_blocks
from corpusmill.formats.kaldi.egs.examples import InputLayout, read_example, unpack_inputs
from corpusmill.formats.kaldi.egs.labels import LABEL_BYTES
from corpusmill.formats.kaldi.egs.scanning import LABELS_AT, measure
from corpusmill.formats.kaldi.tables.compression import TOKENS, Shape
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK, Cursor, FormatError
from corpusmill.formats.kaldi.tables.mapped import MappedArchives, groups
from corpusmill.formats.kaldi.tables.reader import read_script
from corpusmill.formats.kaldi.tables.spans import Bytes
from corpusmill.formats.kaldi.tables.specifiers import Location, ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams
from corpusmill.speech.splice.frames import frame_indices

__all__ = ["EgsDataset"]

_MEASURED_AT_ONCE = 2**16
_SOFT_LABELS = "the example has soft labels; `corpusmill relabel-egs` makes hard ones"
_OLD_FORM = "the example is not in today's binary form; `corpusmill relabel-egs` rewrites it"

_Form = tuple[int, InputLayout]
"""The number of labelled frames, and the layout of the inputs."""


class EgsDataset(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    """Every labelled frame of some examples, as (spliced float32 features, int64 label).

    The features are the frame's window of context, then the example's speaker vector if it has
    one. Archives are memory-mapped. An array of indices or a slice fetches a batch in one step.
    """

    def __init__(self, *tables: str | Path) -> None:
        """Each table is a file ending in `.scp`, an archive, or `scp:FILE` or `ark:FILE`."""
        names: dict[str, int] = {}
        self._archive_of, self._offsets = array("i"), array("q")
        for table in tables:
            for name, offset in _locate(ReadSpecifier.of_file(table)):
                self._archive_of.append(names.setdefault(name, len(names)))
                self._offsets.append(offset)
        self._archives = MappedArchives(list(names))
        forms: dict[_Form, int] = {}
        self._form_of = np.empty(len(self._offsets), np.int32)
        paths = list(names)
        for archive, members in groups(np.asarray(self._archive_of)):
            content = np.frombuffer(self._archives.content(archive), np.uint8)
            for some in np.array_split(members, len(members) // _MEASURED_AT_ONCE + 1):
                for form, alike in _forms(content, np.asarray(self._offsets)[some], paths[archive]):
                    self._form_of[some[alike]] = forms.setdefault(form, len(forms))
        self._forms = list(forms)
        self.left, self.right, feature_dim, speaker_dim = _common_window(self._forms, tables)
        self.dim = (self.left + 1 + self.right) * feature_dim + speaker_dim
        """The width of an item's features."""
        counts = np.array([frames for frames, _ in self._forms])[self._form_of]
        self.starts = np.concatenate([[0], counts.cumsum()])
        """The index of each example's first frame, and then the number of frames."""

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, index: Any) -> tuple[torch.Tensor, torch.Tensor]:
        positions = frame_indices(index, len(self))
        examples = np.searchsorted(self.starts, positions.ravel(), side="right") - 1
        steps = positions.ravel() - self.starts[examples]
        features = np.empty((len(examples), self.dim), np.float32)
        labels = np.empty(len(examples), np.int64)
        for form, members in groups(self._form_of[examples]):
            fetched = self._fetch(self._forms[form], examples[members], steps[members])
            features[members], labels[members] = fetched
        return (
            torch.from_numpy(features.reshape(*positions.shape, self.dim)),
            torch.from_numpy(labels.reshape(positions.shape)),
        )

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """What a `DataLoader` calls to fetch a batch."""
        return list(zip(*self[indices], strict=True))

    def _fetch(
        self, form: _Form, examples: NDArray[np.intp], steps: NDArray[np.int64]
    ) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """The features and the label of frame `steps[i]` of `examples[i]`."""
        count, layout = form
        archives = np.asarray(self._archive_of)[examples]
        start = np.asarray(self._offsets)[examples] + LABELS_AT
        labels = self._archives.gather(archives, start + steps * LABEL_BYTES, np.dtype("<i4"))
        inputs = self._archives.gather(archives, start + count * LABEL_BYTES, layout.dtype)
        frames, speakers = unpack_inputs(inputs)
        rows = steps[:, None] + np.arange(self.left + 1 + self.right)
        windows = frames[np.arange(len(steps))[:, None], rows].reshape(len(steps), -1)
        return np.hstack([windows, speakers]), labels


def _locate(table: ReadSpecifier) -> Iterator[tuple[str, int]]:
    """Each example's archive and offset."""
    streams = Streams(allow_commands=False)
    if table.is_script:
        for _, location in read_script(streams, table.name):
            yield location.name, location.offset
        return
    size = 0
    for block in read_blocks(streams, table):
        yield from zip(repeat(table.name), (size + block.offsets).tolist())
        size += len(block.data)


def _forms(content: Bytes, offsets: Ints, name: str) -> Iterator[tuple[_Form, Ints]]:
    """The forms of the examples at these offsets, each with the positions that have it."""
    found = measure(content, offsets)
    if not (usable := found.whole & ~found.soft).all():
        raise _unusable(Location(name, int(offsets[usable.argmin()])))
    facts = found.frames, found.tokens, found.rows, found.columns, found.left_contexts
    rows = np.column_stack([*facts, found.speaker_dims])
    for _, alike in groups(rows.view(f"V{rows[0].nbytes}").ravel()):
        frames, token, *size, left_context, speaker_dim = rows[alike[0]].tolist()
        yield (frames, InputLayout(Shape(TOKENS[token], *size), left_context, speaker_dim)), alike


def _unusable(location: Location) -> UserError:
    """Why the example there cannot be mapped, as the careful parser sees it."""
    with Path(location.name).open("rb") as file:
        cursor = Cursor(file)
        try:
            cursor.seek(location.offset)
            example = read_example(cursor, cursor.skip(BINARY_MARK))
        except FormatError as error:
            problem = str(error)
        else:
            problem = _OLD_FORM if isinstance(example.labels, bytes) else _SOFT_LABELS
    return UserError(f"Cannot map {location.name}, byte {location.offset}: {problem}.")


def _common_window(forms: list[_Form], tables: Sequence[str | Path]) -> tuple[int, int, int, int]:
    """The left and right contexts, and the dimensions of a frame and of a speaker vector."""
    windows = {
        (
            each.left_context,
            each.shape.rows - each.left_context - frames,
            each.shape.columns,
            each.speaker_dim,
        )
        for frames, each in forms
    }
    names = ", ".join(map(str, tables))
    if not windows:
        raise UserError(f"There are no examples in {names or 'an empty list of tables'}.")
    if len(windows) > 1:
        raise UserError(
            f"The examples in {names} differ in (left context, right context, dimension, speaker "
            f"dimension): {', '.join(map(str, sorted(windows)))}. Cut them all alike."
        )
    return windows.pop()
