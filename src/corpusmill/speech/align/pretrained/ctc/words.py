"""Word times from a CTC model's log probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.alignments import Tokens, Word
from corpusmill.speech.align.pretrained.lattices import CtcLattice, LogProbs
from corpusmill.speech.align.pretrained.search import best_path
from corpusmill.speech.align.pretrained.spans import (
    ScoredSpan,
    check_frames,
    settled_words,
    token_spans,
)
from corpusmill.speech.align.pretrained.spelling import NO_WORD, TargetTokens, is_spoken

# Between words, a frame of any sound costs at most this much log probability. So a number, or a
# sentence that the transcript lacks, is passed over and does not pull other words onto itself.
_UNWRITTEN_SOUND_COST = 5.0
# CTC marks a letter with a brief spike, so a gap shorter than this is speech, not a pause.
_MIN_PAUSE_S = 0.2
_LOG_FLOOR = -1e4  # Fits in half precision.


@dataclass(frozen=True, slots=True)
class CtcLayout:
    """What a model's output means."""

    frame_shift_s: float
    blank: int
    delimiter: int | None


def align_ctc(
    windows: Iterable[LogProbs], target: TargetTokens, layout: CtcLayout, duration_s: float
) -> tuple[list[Word], Tokens]:
    """Align `target` to consecutive stretches of frames x vocabulary log probabilities."""
    used, token_columns = np.unique(np.array(target.ids, np.int64), return_inverse=True)
    scores, non_blank = _compact(windows, used, layout)
    columns = _state_columns(target, token_columns, len(used))
    lattice = CtcLattice(scores, columns)
    shift_s, count = layout.frame_shift_s, len(target.ids)
    check_frames(count, lattice.frames_needed[0], len(scores), duration_s)
    path = best_path(lattice)
    states = np.arange(1, 2 * count, 2)
    starts, ends = np.searchsorted(path, states), np.searchsorted(path, states, "right")
    tokens = (
        ScoredSpan(
            start * shift_s, end * shift_s, float(np.exp(float(scores[start:end, column].max())))
        )
        for start, end, column in zip(starts.tolist(), ends.tolist(), token_columns, strict=True)
    )
    non_blank_s = np.flatnonzero(non_blank) * shift_s
    spans = _fill_in(token_spans(target, tokens), target.words, non_blank_s, shift_s)
    _close_short_gaps(spans)
    framewise = Tokens(shift_s, len(scores), starts.tolist(), target.ids, layout.blank)
    return settled_words(target, spans, duration_s), framewise


def _compact(
    windows: Iterable[LogProbs], used: NDArray[np.int64], layout: CtcLayout
) -> tuple[NDArray[np.float16], NDArray[np.bool_]]:
    """Columns for the `used` ids, blank and the gap between words; and where a letter wins.

    An hour of a large vocabulary's whole output would take gigabytes.
    """
    silent = [layout.blank] if layout.delimiter is None else [layout.blank, layout.delimiter]
    scores, non_blank = [], []
    for log_probs in windows:
        best, silence = log_probs.max(axis=1), log_probs[:, silent].max(axis=1)
        gap = np.maximum(silence, best - _UNWRITTEN_SOUND_COST)
        chosen = np.column_stack([log_probs[:, used], log_probs[:, layout.blank], gap])
        scores.append(np.maximum(chosen, _LOG_FLOOR).astype(np.float16))
        non_blank.append(best > silence)
    return np.concatenate(scores), np.concatenate(non_blank)


def _state_columns(
    target: TargetTokens, token_columns: NDArray[np.int64], blank_column: int
) -> NDArray[np.int64]:
    owners = np.array([NO_WORD, *target.owners, NO_WORD])
    inside_word = (owners[:-1] == owners[1:]) & (owners[1:] != NO_WORD)
    columns = np.empty(2 * len(token_columns) + 1, np.int64)
    columns[::2] = np.where(inside_word, blank_column, blank_column + 1)
    columns[1::2] = token_columns
    return columns


def _fill_in(
    found: Sequence[ScoredSpan | None],
    words: Sequence[str],
    non_blank_s: NDArray[np.floating],
    shift_s: float,
) -> list[ScoredSpan]:
    """Give the words without tokens the speech between their neighbours."""
    spans: list[ScoredSpan] = []
    for is_missing, group in groupby(found, lambda span: span is None):
        run = list(group)
        if not is_missing:
            spans.extend(filter(None, run))
            continue
        first, end = len(spans), len(spans) + len(run)
        following = found[end] if end < len(found) else None
        after_s = spans[-1].end_s if spans else 0.0
        before_s = following.start_s if following else np.inf
        between = non_blank_s[slice(*np.searchsorted(non_blank_s, [after_s, before_s]))]
        if len(between):
            spans.extend(_share(words[first:end], between[0], between[-1] + shift_s))
        else:
            at_s = following.start_s if following and not spans else after_s
            spans.extend(ScoredSpan(at_s, at_s) for _ in run)
    return spans


def _share(words: Sequence[str], start_s: float, end_s: float) -> list[ScoredSpan]:
    """Divide a stretch by the words' lengths. Marks and notes get a part only if alone."""
    weights = [len(word) * is_spoken(word) for word in words]
    edges = np.cumsum([0, *(weights if any(weights) else [1] * len(words))])
    return [
        ScoredSpan(*pair)
        for pair in pairwise((start_s + (end_s - start_s) * edges / edges[-1]).tolist())
    ]


def _close_short_gaps(spans: Sequence[ScoredSpan]) -> None:
    sounding = [span for span in spans if span.end_s > span.start_s]
    for left, right in pairwise(sounding):
        if right.start_s - left.end_s < _MIN_PAUSE_S - 1e-9:
            left.end_s = right.start_s = (left.end_s + right.start_s) / 2
    for left, right in pairwise(spans):
        if right.end_s == right.start_s:
            right.start_s = right.end_s = max(right.end_s, left.end_s)
