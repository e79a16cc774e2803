"""Cutting labelled utterances into examples, as Kaldi's nnet-get-egs does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.blocks import Block
from corpusmill.formats.kaldi.compression import Floats
from corpusmill.formats.kaldi.cursor import FormatError, shown
from corpusmill.formats.kaldi.examples import pack_inputs
from corpusmill.formats.kaldi.labels import LABEL_BYTES, Labels, simplify
from corpusmill.formats.kaldi.mapped import groups
from corpusmill.parallel import ordered_map

# Enough values to hide the cost of a NumPy call, and few enough to stay in the cache.
_VALUES_AT_ONCE = 2**18
_VALUES_IN_BLOCK = 2**21


class LabelledUtterance(NamedTuple):
    key: bytes
    features: Floats
    labels: Labels


class _Span(NamedTuple):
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
        return ordered_map(self._cut_spans, self._batches(utterances), threads)

    def _batches(self, utterances: Iterable[LabelledUtterance]) -> Iterator[list[_Span]]:
        """Gather short utterances and split long ones, into batches of one width."""
        batch: list[_Span] = []
        values = 0
        for utterance in filter(lambda utterance: len(utterance.features), utterances):
            self._check(utterance)
            frames, dim = utterance.features.shape
            per_example = dim * self._rows(min(self.frames_per_eg, frames))
            starts = range(0, frames, self.frames_per_eg)
            step = max(1, _VALUES_IN_BLOCK // per_example)
            for first in range(0, len(starts), step):
                other_dim = batch and batch[0].utterance.features.shape[1] != dim
                if values >= _VALUES_IN_BLOCK or other_dim:
                    yield batch
                    batch, values = [], 0
                batch.append(_Span(utterance, starts[first : first + step]))
                values += len(batch[-1].starts) * per_example
        if batch:
            yield batch

    def _check(self, utterance: LabelledUtterance) -> None:
        key, features, _ = utterance
        if self.speaker_dim >= features.shape[1]:
            raise UserError(
                f"{shown(key)} has {features.shape[1]} dimensions, so --const-feat-dim="
                f"{self.speaker_dim} would leave none."
            )
        if not np.isfinite(features).all():
            frame = np.isfinite(features).all(axis=1).argmin()
            raise UserError(f"{shown(key)} has a NaN or infinite feature in frame {frame}.")

    def _cut_spans(self, spans: list[_Span]) -> Block:
        keys = [b"%b-%d" % (span.utterance.key, start) for span in spans for start in span.starts]
        labels = [labels for span in spans for labels in self._cut_labels(span)]
        features, firsts, lengths = self._lay_out(spans)
        inputs = np.empty(len(keys), object)
        for length, members in groups(lengths):
            step = max(1, _VALUES_AT_ONCE // (self._rows(length) * features.shape[1]))
            for some in np.split(members, range(step, len(members), step)):
                rows = np.arange(self._rows(length))[:, None] + firsts[some]
                try:
                    inputs[some] = self._pack(features.take(rows, axis=0))
                except FormatError as error:
                    raise UserError(f"Near {shown(keys[some[0]])}: {error}.") from error
        return Block.of(keys, labels, inputs.tolist())

    def _cut_labels(self, span: _Span) -> list[Labels]:
        labels, count = span.utterance.labels, self.frames_per_eg
        if isinstance(labels, bytes):
            return [labels[t * LABEL_BYTES : (t + count) * LABEL_BYTES] for t in span.starts]
        return [simplify(labels[t : t + count]) for t in span.starts]

    def _lay_out(self, spans: list[_Span]) -> tuple[Floats, NDArray[np.int64], NDArray[np.int64]]:
        """The spans' frames with their context, and each example's first row and label count."""
        padded, firsts, lengths = [], [], []
        row = 0
        for (_, features, _), span in spans:
            starts = np.arange(span.start, span.stop, span.step)
            lengths.append(np.minimum(self.frames_per_eg, len(features) - starts))
            firsts.append(row + starts - span.start)
            end = starts[-1] + lengths[-1][-1] + self.right_context
            rows = np.arange(span.start - self.left_context, end)
            padded.append(features.take(rows, axis=0, mode="clip"))
            row += len(rows)
        return np.concatenate(padded), np.concatenate(firsts), np.concatenate(lengths)

    def _pack(self, windows: Floats) -> NDArray[np.object_]:
        frames, constant = np.split(windows, [windows.shape[2] - self.speaker_dim], axis=2)
        speakers = constant.mean(axis=0, dtype=np.float64).astype(np.float32)
        inputs, _ = pack_inputs(np.ascontiguousarray(frames), self.left_context, speakers)
        return np.array(inputs, object)

    def _rows(self, labelled_frames: int) -> int:
        return self.left_context + labelled_frames + self.right_context
