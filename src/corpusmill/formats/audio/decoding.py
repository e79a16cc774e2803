"""Decoding a clip, a block at a time, to one channel at one sample rate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
import soxr
from numpy.typing import NDArray

from corpusmill.errors import ChangedInputError, UserError
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.audio.files import BLOCK_FRAMES, AudioFile, audio_file
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import file_digest
from corpusmill.records import Clip

if TYPE_CHECKING:  # It needs numba, and planning imports this module.
    from corpusmill.formats.audio.metering import LevelMeter

Samples = NDArray[np.float32]

MAX_OVERSHOOT_S = 0.5
"""A segment may end this far past its audio, as in Kaldi's extract-segments."""

_MP3_RUN_UP_S = 1  # An MP3 frame borrows bits from those before it.
_MAX_SAMPLE = 2.0**31  # Some programs save integers as floats, unscaled. More overflows a spectrum.
_DITHER_RANGE = 2 / 32768  # Silence that was saved with dither moves by one step either way.
_CANCELLED_SHARE = 0.1  # Of the energy that a mix of unrelated channels would have.


@dataclass(frozen=True, slots=True)
class Audio:
    samples: Samples
    """One channel, from -1 to 1."""
    source: AudioInfo
    channel: int | None
    """The clip's channel; or the loudest, if the clip asks for a mix and the channels cancel."""
    levels: "LevelMeter | None" = None


def probe_audio(path: str) -> AudioInfo:
    """A file's rate, channels and true length, or `RecordError`. It seldom needs to decode."""
    with audio_file(path, path) as file:
        return file.info


def at_speed(info: AudioInfo, speed: float) -> AudioInfo:
    """Speed perturbation, as in Lhotse and sox, plays the same samples at another rate."""
    return replace(info, sample_rate=round(info.sample_rate * speed))


def load_clip(clip: Clip, sample_rate: int, levels: "type[LevelMeter] | None" = None) -> Audio:
    """Decode a clip to one channel at `sample_rate`, or raise `RecordError`.

    A meter of `levels` is shown the samples at their own rate.
    """
    if clip.cell:
        with unpacked([clip]) as [alone]:
            return load_clip(alone, sample_rate, levels)
    if clip.digest and not clip.is_command:
        _check_as_scanned(clip.path, clip.digest)
    # A job's rejections name no folder, so that they still hold when the corpus has moved.
    label = "the command's output" if clip.is_command else PurePath(clip.path).name
    with audio_file(clip.path, label, is_command=clip.is_command, digest=clip.digest) as file:
        info, channel = at_speed(file.info, clip.speed), clip.channel
        check_segment(label, info, clip.offset_s, clip.duration_s, channel)
        start = round(clip.offset_s * info.sample_rate)
        frames = info.samples - start
        if clip.duration_s is not None:
            frames = min(frames, round(clip.duration_s * info.sample_rate))

        rates = info.sample_rate, sample_rate
        samples, meter = _mixed(lambda: read_blocks(file, start, frames), channel, *rates, levels)
    meter.check(label, clip.offset_s, (start + frames) / info.sample_rate)
    return Audio(samples, info, meter.channel, meter.levels)


def mono_at(frames: Samples, from_rate: int, to_rate: int) -> Samples:
    """What `load_clip` gives for a file of these frames x channels."""
    starts = range(0, len(frames), BLOCK_FRAMES)
    samples, meter = _mixed(
        lambda: (frames[start : start + BLOCK_FRAMES] for start in starts), None, from_rate, to_rate
    )
    meter.check("the audio", 0, len(frames) / from_rate)
    return samples


def _mixed(
    blocks: Callable[[], Iterator[Samples]],
    channel: int | None,
    from_rate: int,
    to_rate: int,
    levels: "type[LevelMeter] | None" = None,
) -> tuple[Samples, "_Meter"]:
    meter = _Meter(channel, levels(from_rate) if levels else None)
    samples = np.concatenate([*resampled(map(meter.mono, blocks()), from_rate, to_rate)])
    if meter.cancels:
        return _mixed(blocks, int(meter.energies.argmax()), from_rate, to_rate, levels)
    return samples, meter


def check_segment(
    label: str, info: AudioInfo, offset_s: float, duration_s: float | None, channel: int | None
) -> None:
    """Raise `RecordError` unless the audio has this stretch and this channel."""
    length_s, end_s = info.samples / info.sample_rate, offset_s + (duration_s or 0)
    if not info.samples:
        raise RecordError("empty_audio", f"{label} has no samples")
    if offset_s >= length_s or round(end_s - length_s, 6) > MAX_OVERSHOOT_S:
        raise RecordError(
            "segment_past_end", f"the segment reaches {end_s:g} s, and {label} lasts {length_s:g} s"
        )
    if channel is not None and channel >= info.channels > 1:
        raise RecordError(
            "missing_channel",
            f"{label} has no channel {channel}: it has {info.channels}, counted from 0",
        )


def read_blocks(file: AudioFile, start: int, frames: int) -> Iterator[Samples]:
    """Blocks of frames x channels."""
    with file.open() as stream:
        if start:
            run_up = min(start, _MP3_RUN_UP_S * stream.samplerate) if stream.format == "MP3" else 0
            stream.seek(start - run_up)
            stream.read(run_up, "float32")
        for done in range(0, frames, BLOCK_FRAMES):
            yield stream.read(min(frames - done, BLOCK_FRAMES), "float32", always_2d=True)


def one_channel(block: Samples, channel: int | None) -> Samples:
    """A channel of a block, or with None the mean of all."""
    if block.shape[1] == 1:
        return block[:, 0]
    return block.mean(axis=1) if channel is None else block[:, channel].copy()


def resampled(blocks: Iterator[Samples], from_rate: int, to_rate: int) -> Iterator[Samples]:
    end = np.empty(0, np.float32)
    if from_rate == to_rate:
        yield from blocks
        yield end
        return
    resampler = soxr.ResampleStream(from_rate, to_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(end, last=True)


class _Meter:
    """Makes blocks mono, and measures what shows silence and channels that cancel."""

    def __init__(self, channel: int | None, levels: "LevelMeter | None") -> None:
        self.channel, self.levels = channel, levels
        self.lowest, self.highest = np.inf, -np.inf
        self.energies = np.zeros(1)
        self._mix_energy = 0.0

    def mono(self, block: Samples) -> Samples:
        mono = one_channel(block, self.channel)
        self.lowest = float(mono.min(initial=self.lowest))
        self.highest = float(mono.max(initial=self.highest))
        if self.channel is None and block.shape[1] > 1:
            self.energies = self.energies + np.einsum("tc,tc->c", block, block, dtype=float)
            self._mix_energy += np.einsum("t,t", mono, mono, dtype=float)
        if self.levels:
            self.levels.add(mono, block if self.channel is None else mono[:, None])
        return mono

    def check(self, label: str, start_s: float, end_s: float) -> None:
        """Raise `RecordError` unless what was measured can be sound."""
        if self.lowest == np.inf and self.highest == -np.inf:  # There were no samples.
            return
        if not -_MAX_SAMPLE <= self.lowest <= self.highest <= _MAX_SAMPLE:
            detail = f"{label} has samples that are not numbers, or are far too large to be sound"
            raise RecordError("corrupt_audio", detail)
        if self.highest - self.lowest <= _DITHER_RANGE:
            where = f"from {start_s:g} s to {end_s:g} s"
            where += "" if self.channel is None else f" of channel {self.channel}"
            raise RecordError("silent_audio", f"{label} has only digital silence {where}")

    @property
    def cancels(self) -> bool:
        """As when one microphone lead is wired the wrong way round."""
        unrelated = self.energies.sum() / len(self.energies) ** 2
        return bool(self._mix_energy < _CANCELLED_SHARE * unrelated)


@cache  # A recording may have thousands of segments.
def _check_as_scanned(path: str, digest: str) -> None:
    """Stop the job, whose result would otherwise be kept under the digest of another file."""
    try:
        if file_digest(path) != digest:
            raise ChangedInputError(path)
        with audio_file(path, PurePath(path).name):
            pass
    except (OSError, RecordError) as error:
        raise UserError(
            f"The scan could read {path}, but now it cannot be read: {error}"
        ) from error
