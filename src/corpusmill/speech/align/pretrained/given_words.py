"""Matching a cut's stored `token_alignment` to its words."""

import copy
import math
from pathlib import PurePath

import numpy as np
from lhotse.array import TemporalArray
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.alignments import Seed, Tokens
from corpusmill.formats.rejections import RecordError
from corpusmill.records import GivenAlignment, Rejection
from corpusmill.speech.align.pretrained.method import Task
from corpusmill.speech.align.pretrained.spans import ScoredSpan, check_frames, words_from_starts
from corpusmill.speech.align.pretrained.spelling import TargetTokens
from corpusmill.speech.align.pretrained.subwords import SubwordTable

# Subsampling drops a few frames, so an alignment is a little shorter than its audio.
_SLACK_S = 0.15


def seed_as_given(task: Task, pieces: SubwordTable) -> Seed | Rejection:
    try:
        if task.given is None:
            raise RecordError("missing_alignment", "its cut has no `token_alignment`")
        return _seed(task, task.given, pieces)
    except RecordError as error:
        return error.rejection(task.clip.id)
    except UserError as error:
        return Rejection(task.clip.id, "", "alignment_mismatch", str(error))


def _seed(task: Task, given: GivenAlignment, pieces: SubwordTable) -> Seed:
    stored, symbols = _load(given)
    shift_s, offset_s, duration_s = stored.frame_shift, given.offset_s, task.clip.expected_s
    first = round(offset_s / shift_s)
    own = range(first, min(first + math.ceil(duration_s / shift_s), len(symbols)))
    frames, target = _match(symbols, own, task.words, pieces)
    starts_s = [frame * shift_s - offset_s for frame in frames]
    if starts_s and starts_s[-1] > duration_s + _SLACK_S:
        raise UserError(
            f"its tokens run to {starts_s[-1]:.2f} s, past its {duration_s:.2f} s of audio"
        )
    check_frames(len(frames), len(frames), len(own), duration_s)
    words = words_from_starts(
        target, (ScoredSpan(s, s + shift_s, 1.0) for s in starts_s), duration_s
    )
    # A token just outside the supervision moves to the nearest free frame inside it.
    earliest = np.arange(len(frames))
    inside = np.clip(np.array(frames, int) - first, earliest, earliest + len(own) - len(frames))
    tokens = Tokens(shift_s, len(own), inside.tolist(), target.ids, pieces.blank)
    return Seed(task.clip.id, words, tokens, has_ends=False)


def _load(given: GivenAlignment) -> tuple[TemporalArray, NDArray[np.int64]]:
    try:
        stored = TemporalArray.from_dict(copy.deepcopy(given.array))  # from_dict alters its input.
        symbols = stored.load()
    except MemoryError:
        raise
    except Exception as error:  # Each of Lhotse's storage types fails in its own way.
        # Without the folder, so that the rejection still holds when the corpus has moved.
        folder = PurePath(given.array["array"]["storage_path"]).parent
        cause = str(error).partition("\n")[0].replace(f"{folder}/", "")
        raise RecordError("corrupt_alignment", f"cannot read `token_alignment`: {cause}") from error
    if symbols.ndim != 1 or not np.array_equal(symbols, symbols.round()) or stored.frame_shift <= 0:
        raise RecordError(
            "corrupt_alignment", "`token_alignment` is not one token id for each frame"
        )
    return stored, symbols.astype(np.int64)


def _match(
    symbols: NDArray[np.int64], own: range, words: list[str], pieces: SubwordTable
) -> tuple[list[int], TargetTokens]:
    """Match all of the tokens; or, as a cut may have several utterances, those in `own` frames."""
    frames, ids = pieces.emitted(symbols)
    try:
        return frames, pieces.match(ids, words)
    except UserError:
        inside = [n for n, frame in enumerate(frames) if frame in own]
        return [frames[n] for n in inside], pieces.match([ids[n] for n in inside], words)
