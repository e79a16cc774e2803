"""Splicing on NumPy arrays and torch tensors, without importing torch."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

from corpusmill.errors import UserError

Frames = TypeVar("Frames")
"""A NumPy array, or a torch tensor on any device."""

FIRST, LAST = -1, 1


def context_for(feature_dim: int, model_dim: int) -> int:
    """The frames to join on each side so that a spliced frame is `model_dim` wide."""
    if feature_dim < 1 or model_dim < 1 or model_dim % feature_dim:
        raise UserError(
            f"The model dimension {model_dim} is not a multiple of the feature dimension "
            f"{feature_dim}."
        )
    window = model_dim // feature_dim
    if window % 2 == 0:
        raise UserError(
            f"The model dimension {model_dim} makes a window of {window} frames, which is not "
            f"symmetrical. Use {model_dim - feature_dim} or {model_dim + feature_dim}, or give "
            "the left and right contexts."
        )
    return window // 2


def boundary_flags(lengths: ArrayLike) -> NDArray[np.int8]:
    """Flags for utterances of these lengths, end to end: -1 on a first frame, +1 on a last."""
    sizes = _on_host(lengths).astype(np.int64)
    if (sizes < 0).any():
        raise UserError(f"An utterance cannot have {sizes.min()} frames.")
    sizes = sizes[sizes > 0]
    ends = sizes.cumsum()
    flags = np.zeros(sizes.sum(), np.int8)
    flags[ends - 1] = LAST
    flags[ends - sizes] = FIRST
    return flags


def splice(
    frames: Frames,
    left: int = 0,
    right: int = 0,
    *,
    model_dim: int | None = None,
    boundaries: ArrayLike | None = None,
    at: int | slice | ArrayLike = slice(None),
    stride: int = 1,
    out: Frames | None = None,
) -> Frames:
    """Join each row with `left` rows before it and `right` after, from earliest to latest.

    A neighbour past an end of the utterance repeats the last one that was inside it.

    Args:
        frames: a row for each frame.
        model_dim: the width of the result, in place of `left` and `right`.
        boundaries: a flag for each frame of several utterances; see `boundary_flags`.
        at: the frames to splice. One index gives a vector; a slice or an array, a matrix.
        stride: the step from each neighbour to the next.
        out: where to put the result. It must have the result's shape and type.
    """
    source: Any = frames if hasattr(frames, "shape") else np.asarray(frames)
    if source.ndim != 2:
        raise UserError(f"Frames must be a matrix, not of shape {tuple(source.shape)}.")
    count, dim = source.shape
    if model_dim is not None:
        if left or right:
            raise UserError("Give either model_dim or the left and right contexts.")
        left = right = context_for(dim, model_dim)
    _check_window(left, right, stride)
    is_plain = boundaries is None and stride == 1 and out is None
    if is_plain and isinstance(source, np.ndarray) and isinstance(at, slice):
        start, stop, step = at.indices(count)
        if step == 1 and start < stop:
            return cast(Frames, _splice_run(source, start, stop, left, right))
    centres = frame_indices(at, count)
    first, last = _utterance_ends(centres, count, boundaries, max(left, right) * stride)
    rows = window_rows(centres, first, last, left, right, stride)
    return _gather(source, rows, out)


def window_rows(
    centres: NDArray[np.int64],
    first: NDArray[np.int64] | int,
    last: NDArray[np.int64] | int,
    left: int,
    right: int,
    stride: int = 1,
) -> NDArray[np.int64]:
    """The rows in each centre's window, which stays between its `first` and `last` rows."""
    lowest = np.asarray(first + (centres - first) % stride)
    highest = np.asarray(last - (last - centres) % stride)
    rows = centres[..., None] + np.arange(-left, right + 1) * stride
    return np.minimum(np.maximum(rows, lowest[..., None]), highest[..., None])


def frame_indices(index: Any, count: int) -> NDArray[np.int64]:
    """The positions that an integer, a slice or an array of integers picks out of `count`."""
    if isinstance(index, slice):
        return np.arange(*index.indices(count))
    positions = _on_host(index)
    if positions.size and positions.dtype.kind not in "iu":
        raise TypeError(f"Indices must be integers, not {positions.dtype}.")
    positions = positions.astype(np.int64)
    if (outside := (positions < -count) | (positions >= count)).any():
        raise IndexError(f"Index {positions[outside][0]} is out of range for {count} items.")
    return np.where(positions < 0, positions + count, positions)


def _check_window(left: int, right: int, stride: int) -> None:
    if left < 0 or right < 0 or stride < 1:
        raise UserError(
            f"Contexts cannot be negative, nor the stride below 1: left is {left}, "
            f"right {right} and stride {stride}."
        )


def _splice_run(frames: NDArray[Any], start: int, stop: int, left: int, right: int) -> NDArray[Any]:
    """Once the edges are repeated, each window is consecutive in memory, and is copied whole."""
    padded = frames.take(np.arange(start - left, stop + right), axis=0, mode="clip")
    shape = stop - start, (left + 1 + right) * frames.shape[1]
    return as_strided(padded, shape, padded.strides).copy()


def _utterance_ends(
    centres: NDArray[np.int64], count: int, boundaries: ArrayLike | None, reach: int
) -> tuple[Any, Any]:
    """The first and last row of each centre's utterance, as far as `reach` rows can tell."""
    flags = _on_host(() if boundaries is None else boundaries)
    if not flags.size or not centres.size:
        return 0, count - 1
    if flags.shape != (count,):
        raise UserError(f"There are {flags.size} boundary flags for {count} frames.")
    start, stop = max(centres.min() - reach, 0), min(centres.max() + reach + 1, count)
    near = flags[start:stop]
    if not np.isin(near, (FIRST, 0, LAST)).all():
        raise UserError("A boundary flag must be -1 (a first frame), +1 (a last frame) or 0.")
    # Either flag alone marks a boundary, since a one-frame utterance cannot carry both.
    inner = start + 1 + np.flatnonzero((near[:-1] == LAST) | (near[1:] == FIRST))
    cuts = np.concatenate([[start], inner, [stop]])
    following = np.searchsorted(cuts, centres, side="right")
    return cuts[following - 1], cuts[following] - 1


def _gather(frames: Any, rows: NDArray[np.int64], out: Any) -> Any:
    dim = frames.shape[1]
    shape = (*rows.shape[:-1], rows.shape[-1] * dim)
    is_array = isinstance(frames, np.ndarray)
    if out is None:
        return (frames.take(rows, axis=0) if is_array else frames[rows]).reshape(shape)
    if tuple(out.shape) != shape or out.dtype != frames.dtype:
        raise UserError(
            f"The output buffer must be {frames.dtype} of shape {shape}, not {out.dtype} of "
            f"shape {tuple(out.shape)}."
        )
    if is_array and out.flags.c_contiguous:
        # In its default mode, `take` fills a temporary and copies that.
        frames.take(rows, axis=0, out=out.reshape(*rows.shape, dim), mode="clip")
    else:
        out[...] = frames[rows].reshape(shape)
    return out


def _on_host(values: Any) -> NDArray[Any]:
    return np.asarray(values.cpu() if hasattr(values, "cpu") else values)
