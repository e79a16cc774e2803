"""Decoding with FFmpeg's libraries, through PyAV, on the clock that a player shows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from typing import IO, NamedTuple

import av
from av import AudioFrame
from av.container import InputContainer
from av.format import Flags

from corpusmill.formats.rejections import RecordError

_BYTES_PER_SAMPLE = 4
_JITTER_S = 0.05  # Timestamps are rounded, and recorders stamp a packet when it arrives.
_RESTART_S = 10  # FFmpeg's own limit for a jump in a stream whose clock may start again.
_RUN_UP_S = 1  # A compressed frame builds on those before it.
_MAX_GAP_S = 3600
_MAX_BAD_PACKETS_IN_A_ROW = 3  # The tags between two joined files make one or two.


@contextmanager
def _opened(path: str, **options: str) -> Iterator[InputContainer]:
    # A playlist may pose as audio, and must not make FFmpeg fetch anything.
    options["protocol_whitelist"] = "file"
    try:
        with av.open(f"file:{path}", options=options, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise RecordError("corrupt_audio", "has no audio track")
            yield container
    except MemoryError:
        raise
    except av.FFmpegError as error:
        raise RecordError("corrupt_audio", f"cannot be decoded: {error.strerror}") from error


class Packets(NamedTuple):
    skipped_s: float
    """What a player skips at the start."""
    length_s: float


def list_packets(path: str) -> Packets | None:
    """What can be learned without decoding. None if FFmpeg cannot open the file."""
    with suppress(RecordError), _opened(path) as container:
        stream = container.streams.audio[0]
        ticks = sum(packet.duration or 0 for packet in container.demux(stream))
        tick_s = float(stream.time_base or 0)
        return Packets((stream.start_time or 0) * tick_s, ticks * tick_s)
    return None


def play_into(output: IO[bytes], path: str, **options: str) -> tuple[int, int]:
    """Write the first audio track as raw floats, and return its sample rate and channels."""
    with _opened(path, **options) as container:
        frames = _decoded(container)
        if (first := next(frames, None)) is None:
            raise RecordError("corrupt_audio", "is damaged, or is not audio")
        clock = _Clock(container, first)
        width = _BYTES_PER_SAMPLE * first.layout.nb_channels
        for time_s, samples in _converted(chain([first], frames), first):
            late = clock.lateness(time_s, output.tell() // width)
            for start in range(0, late, first.rate):
                output.write(bytes(min(late - start, first.rate) * width))
            output.write(samples[max(-late, 0) * width :])
        output.flush()
        return first.rate, first.layout.nb_channels


def play_part(path: str, start: int, end: int) -> bytes | None:
    """Frames `start` up to `end` of what `play_into` writes, found through the file's index.

    None for formats other than MP4 and QuickTime, whose timestamps may not count samples.
    """
    with _opened(path) as container:
        if "mp4" not in container.format.name or not (first := next(_decoded(container), None)):
            return None
        zero_s = _Clock(container, first).zero_s
        run_up_s = max(0, zero_s + start / first.rate - _RUN_UP_S)
        container.seek(round(run_up_s * av.time_base))
        width = _BYTES_PER_SAMPLE * first.layout.nb_channels
        part = bytearray((end - start) * width)
        for time_s, samples in _converted(_decoded(container), first):
            at = (
                len(part)
                if time_s is None
                else (round((time_s - zero_s) * first.rate) - start) * width
            )
            if at >= len(part):
                break
            inside = samples[max(0, -at) : len(part) - at]
            part[max(0, at) : max(0, at) + len(inside)] = inside
        return bytes(part)


def _decoded(container: InputContainer) -> Iterator[AudioFrame]:
    bad = 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
            bad = 0
        except av.InvalidDataError:
            if (bad := bad + 1) > _MAX_BAD_PACKETS_IN_A_ROW:
                raise


def _converted(
    frames: Iterator[AudioFrame], like: AudioFrame
) -> Iterator[tuple[float | None, bytes]]:
    """Each frame's time and samples. Files that were joined may differ in rate and channels."""
    for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.rate)):
        resampler = av.AudioResampler("flt", like.layout, like.rate)
        for frame in chain(run, [None]):
            samples = b"".join(part.to_ndarray().tobytes() for part in resampler.resample(frame))
            yield frame.time if frame else None, samples


class _Clock:
    """Compares a frame's timestamp with the samples that came before it."""

    def __init__(self, container: InputContainer, first: AudioFrame) -> None:
        self._rate = first.rate
        self._may_restart = Flags.ts_discont in Flags(container.format.flags)
        self._has_video = bool(container.streams.video)
        self.zero_s = first.time or 0.0
        if self._has_video and container.start_time is not None:
            self.zero_s = min(self.zero_s, container.start_time / av.time_base)

    def lateness(self, time_s: float | None, written: int) -> int:
        """The samples of silence to put before a frame; if negative, how many of it to drop."""
        if time_s is None:
            return 0
        late_s = time_s - self.zero_s - written / self._rate
        if written and abs(late_s) <= _JITTER_S:
            return 0
        # Joined files start their clocks again. Sound is dropped only to keep up with a picture.
        is_restart = self._may_restart and not 0 < late_s < _RESTART_S
        if written and (is_restart or (late_s < 0 and not self._has_video)):
            self.zero_s += late_s
            return 0
        if abs(late_s) > _MAX_GAP_S:
            raise RecordError("corrupt_audio", f"has timestamps that jump by {late_s:.0f} s")
        return round(late_s * self._rate)
