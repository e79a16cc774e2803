"""Batching a shard's audio through a CTC model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from corpusmill.formats.alignments import Seed
from corpusmill.formats.audio.decoding import Samples, load_clip
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.pretrained.ctc.model import CtcModel
from corpusmill.speech.align.pretrained.ctc.words import align_ctc
from corpusmill.speech.align.pretrained.lattices import LogProbs
from corpusmill.speech.align.pretrained.method import Task
from corpusmill.speech.align.pretrained.spelling import TargetTokens
from corpusmill.speech.align.pretrained.windows import windows


@dataclass(frozen=True, slots=True)
class _Chunk:
    """One window of an utterance."""

    task: Task
    duration_s: float
    samples: Samples
    kept_frames: slice


def seed_with_ctc(
    model: CtcModel, tasks: Sequence[Task], threads: int = 1
) -> Iterator[Seed | Rejection]:
    """One result for each task, in no fixed order."""

    def score(batch: list[_Chunk]) -> list[tuple[_Chunk, LogProbs]]:
        return list(zip(batch, model.log_probs([chunk.samples for chunk in batch]), strict=True))

    unreadable: list[Rejection] = []
    by_duration = sorted(tasks, key=lambda task: (task.clip.expected_s, task.clip.id))
    batches = _batches(model, _chunks(model, by_duration, unreadable))
    # A second thread keeps a GPU busy. More would only multiply the memory that it needs.
    workers = min(threads, 2) if model.device.type == "cuda" else threads
    scored = chain.from_iterable(ordered_map(score, batches, workers))
    for (task, duration_s), own in groupby(scored, lambda s: (s[0].task, s[0].duration_s)):
        target = TargetTokens.of(task.words, model.speller.spell, model.layout.delimiter)
        try:
            words, tokens = align_ctc(_kept_frames(own), target, model.layout, duration_s)
            yield Seed(task.clip.id, words, tokens, has_ends=True)
        except RecordError as error:
            yield error.rejection(task.clip.id)
    yield from unreadable


def _chunks(model: CtcModel, tasks: list[Task], unreadable: list[Rejection]) -> Iterator[_Chunk]:
    for task in tasks:
        try:
            samples = load_clip(task.clip, model.sample_rate).samples
        except RecordError as error:
            unreadable.append(error.rejection(task.clip.id))
            continue
        duration_s = len(samples) / model.sample_rate
        for window in windows(len(samples), model.samples_per_frame, model.layout.frame_shift_s):
            yield _Chunk(task, duration_s, samples[window.inputs], window.outputs)


def _batches(model: CtcModel, chunks: Iterable[_Chunk]) -> Iterator[list[_Chunk]]:
    batch: list[_Chunk] = []
    for chunk in chunks:
        if batch and not model.can_batch([len(p.samples) for p in (*batch, chunk)]):
            yield batch
            batch = []
        batch.append(chunk)
    if batch:
        yield batch


def _kept_frames(scored: Iterable[tuple[_Chunk, LogProbs]]) -> Iterator[LogProbs]:
    for chunk, log_probs in scored:
        if np.isnan(log_probs).any():
            raise RecordError("model_failed", "the model's output for this audio is not a number")
        yield log_probs[chunk.kept_frames]
