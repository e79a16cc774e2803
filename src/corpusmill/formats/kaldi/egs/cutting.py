"""Cutting labelled utterances into examples, as Kaldi's nnet-get-egs does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.examples import hard_openings, labels_binary, pack_inputs
from corpusmill.formats.kaldi.egs.labels import LABEL_BYTES, Labels, cut
from corpusmill.formats.kaldi.tables.compression import Floats
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK, FormatError, shown
from corpusmill.formats.kaldi.tables.mapped import groups
from corpusmill.formats.kaldi.tables.spans import ByteSpans, concatenate
from corpusmill.runtime.parallel import ordered_map

_VALUES_IN_BLOCK = 2**21


class LabelledUtterance(NamedTuple):
    key: bytes
    features: Floats
    labels: Labels


class _Stretch(NamedTuple):
    """The examples of an utterance that start at these frames."""

    utterance: LabelledUtterance
    starts: range


@dataclass(frozen=True)
class Cutter:
    left_context: int
    right_context: int
    frames_per_eg: int
    speaker_dim: int = 0
    """This many final columns are averaged into the speaker vector instead of being stored."""

    def cut(self, utterances: Iterable[LabelledUtterance], threads: int = 1) -> Iterator[Block]:
        """Examples keyed `utterance-frame`. The last of an utterance may have fewer frames."""
        return ordered_map(self._cut_batch, self._batches(utterances), threads)

    def _batches(self, utterances: Iterable[LabelledUtterance]) -> Iterator[list[_Stretch]]:
        """Gather short utterances and split long ones, into batches of one width."""
        batch: list[_Stretch] = []
        values = 0
        for utterance in filter(lambda utterance: len(utterance.features), utterances):
            self._check_width(utterance)
            frames, dim = utterance.features.shape
            per_example = dim * self._rows(min(self.frames_per_eg, frames))
            starts = range(0, frames, self.frames_per_eg)
            step = max(1, _VALUES_IN_BLOCK // per_example)
            for first in range(0, len(starts), step):
                other_dim = batch and batch[0].utterance.features.shape[1] != dim
                if values >= _VALUES_IN_BLOCK or other_dim:
                    yield batch
                    batch, values = [], 0
                batch.append(_Stretch(utterance, starts[first : first + step]))
                values += len(batch[-1].starts) * per_example
        if batch:
            yield batch

    def _check_width(self, utterance: LabelledUtterance) -> None:
        key, features, _ = utterance
        if self.speaker_dim >= features.shape[1]:
            raise UserError(
                f"{shown(key)} has {features.shape[1]} dimensions, so --const-feat-dim="
                f"{self.speaker_dim} would leave none."
            )

    def _cut_batch(self, batch: list[_Stretch]) -> Block:
        keys = ByteSpans.ending_with(b" ", b"".join(map(_keys, batch)))
        features, firsts, lengths = self._lay_out(batch)
        if not np.isfinite(features).all():
            _refuse_non_numbers(stretch.utterance for stretch in batch)
        varying, constant = np.split(features, [features.shape[1] - self.speaker_dim], axis=1)
        varying = np.ascontiguousarray(varying)
        inputs, order = [], []
        for length, alike in groups(lengths):
            try:
                inputs.append(self._pack(varying, constant, firsts[alike], self._rows(length)))
            except FormatError as error:
                key = keys.strings()[alike[0]].rstrip()
                raise UserError(f"Near {shown(key)}: {error}.") from error
            order.append(alike)
        packed = concatenate(inputs).take(np.concatenate(order).argsort(kind="stable"))
        return Block.join(keys, [*self._cut_labels(batch, lengths), packed], lengths)

    def _cut_labels(self, batch: list[_Stretch], lengths: Ints) -> list[ByteSpans]:
        """The parts that make up each example as far as its inputs."""
        count = self.frames_per_eg
        hard = [
            labels[starts[0] * LABEL_BYTES : (starts[-1] + count) * LABEL_BYTES]
            for (_, _, labels), starts in batch
            if isinstance(labels, bytes)
        ]
        if len(hard) == len(batch):
            bounds = offsets_of(lengths) * LABEL_BYTES
            data = ByteSpans.of(hard).data
            return [hard_openings(lengths), ByteSpans(data, bounds[:-1], bounds[1:])]
        cuts = [cut(labels, t, t + count) for (_, _, labels), starts in batch for t in starts]
        return [ByteSpans.of([BINARY_MARK + labels_binary(labels) for labels in cuts])]

    def _lay_out(self, batch: list[_Stretch]) -> tuple[Floats, Ints, Ints]:
        """The batch's frames with their context, and each example's first row and label count."""
        # No NumPy loop runs for one utterance, since each would pass the GIL to another thread.
        pieces: list[memoryview] = []
        layout = []
        for (_, features, _), starts in batch:
            frames, rows = len(features), np.ascontiguousarray(features, np.float32).data
            first = starts[0] - self.left_context
            end = min(starts[-1] + self.frames_per_eg, frames) + self.right_context
            pieces += (
                [rows[:1]] * -first + [rows[max(first, 0) : end]] + [rows[-1:]] * (end - frames)
            )
            layout.append((len(starts), end - first, frames - starts[0]))
        counts, sizes, remaining = np.array(layout).T
        steps = ranges(np.zeros_like(counts), counts, self.frames_per_eg)
        padded = np.frombuffer(bytearray().join(pieces), np.float32).reshape(sizes.sum(), -1)
        firsts = offsets_of(sizes)[:-1].repeat(counts) + steps
        return padded, firsts, np.minimum(self.frames_per_eg, remaining.repeat(counts) - steps)

    def _pack(self, varying: Floats, constant: Floats, firsts: Ints, rows: int) -> ByteSpans:
        totals = np.zeros((len(firsts), self.speaker_dim))
        for row in range(rows if self.speaker_dim else 0):
            totals += constant[firsts + row]
        speakers = (totals / rows).astype(np.float32)
        packed, layout = pack_inputs(varying, firsts, rows, self.left_context, speakers)
        bounds = np.arange(len(firsts) + 1) * layout.size
        return ByteSpans(packed.view(np.uint8), bounds[:-1], bounds[1:])

    def _rows(self, labelled_frames: int) -> int:
        return self.left_context + labelled_frames + self.right_context


def _refuse_non_numbers(utterances: Iterable[LabelledUtterance]) -> None:
    for key, features, _ in utterances:
        if not (finite := np.isfinite(features).all(axis=1)).all():
            raise UserError(
                f"{shown(key)} has a NaN or infinite feature in frame {finite.argmin()}."
            )


def _keys(stretch: _Stretch) -> bytes:
    """Each with its space."""
    pattern = stretch.utterance.key.replace(b"%", b"%%") + b"-%d "
    return pattern * len(stretch.starts) % tuple(stretch.starts)
