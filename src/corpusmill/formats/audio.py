"""Decoding a clip, a block at a time, to one channel at one sample rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr
from numpy.typing import NDArray

from corpusmill.errors import ChangedInputError, UserError
from corpusmill.formats.audio_files import BLOCK_FRAMES, Stream, audio_file
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import file_digest
from corpusmill.records import Clip

MAX_OVERSHOOT_S = 0.25
"""A segment may end this far past its audio, as rounding and codecs' padding make it do."""

_MP3_RUN_UP_S = 1  # An MP3 frame borrows bits from those before it.
_MAX_SAMPLE = 2.0**31  # Some programs save integers as floats, unscaled. More overflows a spectrum.


@dataclass(frozen=True, slots=True)
class Audio:
    samples: NDArray[np.float32]
    """One channel, from -1 to 1."""
    source: AudioInfo


def probe_audio(path: str) -> AudioInfo:
    """A file's rate, channels and true length, or `RecordError`. It seldom needs to decode."""
    with audio_file(path) as file:
        return file.info


def load_clip(clip: Clip, sample_rate: int) -> Audio:
    """Decode a clip to one channel at `sample_rate`, or raise `RecordError`."""
    if clip.digest and not clip.is_command:
        _check_as_scanned(clip.path, clip.digest)
    with (
        audio_file(clip.path, is_command=clip.is_command, digest=clip.digest) as file,
        Stream(file.name) as stream,
    ):
        info = file.info
        check_segment(clip.path, info, clip.offset_s, clip.duration_s, clip.channel)
        start = round(clip.offset_s * info.sample_rate)
        frames = info.samples - start
        if clip.duration_s is not None:
            frames = min(frames, round(clip.duration_s * info.sample_rate))
        blocks = _mono_blocks(stream, start, frames, clip.channel)
        samples = np.concatenate([*_resampled(blocks, info.sample_rate, sample_rate)])
    if not -_MAX_SAMPLE <= samples.min(initial=0) <= samples.max(initial=0) <= _MAX_SAMPLE:
        detail = f"{clip.path} has samples that are not numbers, or are far too large to be sound"
        raise RecordError("corrupt_audio", detail)
    return Audio(samples, info)


def check_segment(
    path: str, info: AudioInfo, offset_s: float, duration_s: float | None, channel: int | None
) -> None:
    """Raise `RecordError` unless the audio has this stretch and this channel."""
    length_s, end_s = info.samples / info.sample_rate, offset_s + (duration_s or 0)
    if not info.samples:
        raise RecordError("empty_audio", f"{path} has no samples")
    if offset_s >= length_s or end_s > length_s + MAX_OVERSHOOT_S:
        raise RecordError(
            "segment_past_end", f"the segment reaches {end_s:g} s, and {path} lasts {length_s:g} s"
        )
    if channel is not None and channel >= info.channels > 1:
        raise RecordError(
            "missing_channel",
            f"{path} has no channel {channel}: it has {info.channels}, counted from 0",
        )


@cache  # A recording may have thousands of segments.
def _check_as_scanned(path: str, digest: str) -> None:
    """Stop the job, whose result would otherwise be kept under the digest of another file."""
    try:
        if file_digest(path) != digest:
            raise ChangedInputError(path)
        probe_audio(path)
    except (OSError, RecordError) as error:
        raise UserError(
            f"A recording that the scan could read cannot be read now: {error}"
        ) from error


def _mono_blocks(
    stream: Stream, start: int, frames: int, channel: int | None
) -> Iterator[NDArray[np.float32]]:
    if start:
        run_up = min(start, _MP3_RUN_UP_S * stream.samplerate) if stream.format == "MP3" else 0
        stream.seek(start - run_up)
        stream.read(run_up, "float32")
    for done in range(0, frames, BLOCK_FRAMES):
        block = stream.read(min(frames - done, BLOCK_FRAMES), "float32")
        if block.ndim == 1:
            yield block
        else:
            yield block.mean(axis=1) if channel is None else block[:, channel].copy()


def _resampled(
    blocks: Iterator[NDArray[np.float32]], from_rate: int, to_rate: int
) -> Iterator[NDArray[np.float32]]:
    end = np.empty(0, np.float32)
    if from_rate == to_rate:
        yield from (*blocks, end)
        return
    resampler = soxr.ResampleStream(from_rate, to_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(end, last=True)
