"""Decoding audio: with libsndfile where it can, and otherwise with ffmpeg if that is installed."""

import mmap
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.wav import true_data_size
from corpusmill.records import Clip

# Lossless formats come first, for a folder that has one recording in several.
_NATIVE_SUFFIXES = ".wav .flac .sph .aiff .aif .au .caf .w64 .rf64 .nist .opus .ogg .oga .mp3"
_FFMPEG_SUFFIXES = ".wv .ape .shn .wv1 .m4a .aac .mp4 .mov .webm .mkv .mka .wma .amr .3gp"
AUDIO_SUFFIXES = (*_NATIVE_SUFFIXES.split(), *_FFMPEG_SUFFIXES.split())

MAX_OVERSHOOT_S = 0.25
"""A segment may end this far past its audio, as rounding and codecs' padding make it do."""

_BLOCK_FRAMES = 1 << 18
_UNKNOWN_LENGTH = 2**62


class AudioError(UserError):
    """One clip is unusable. `reason` is its entry in rejected.tsv."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Audio:
    samples: NDArray[np.float32]
    """One channel, from -1 to 1."""
    source: AudioInfo


def probe_audio(path: str) -> AudioInfo:
    """What a file's header says, or `AudioError`."""
    with _opened(path) as file:
        return AudioInfo(file.samplerate, file.channels, file.frames)


def load_clip(clip: Clip, sample_rate: int) -> Audio:
    """Decode a clip to one channel at `sample_rate`, or raise `AudioError`."""
    with _opened(clip.path, clip.digest, is_command=clip.is_command) as file:
        info = AudioInfo(file.samplerate, file.channels, file.frames)
        check_segment(clip.path, info, clip.offset_s, clip.duration_s, clip.channel)
        start = round(clip.offset_s * info.sample_rate)
        wanted = info.samples if clip.duration_s is None else clip.duration_s * info.sample_rate
        blocks = _mono_blocks(file, start, round(wanted), clip.channel)
        samples = np.concatenate([*_resampled(blocks, info.sample_rate, sample_rate)])
    if not np.isfinite(samples).all():
        raise AudioError("corrupt_audio", f"{clip.path} has samples that are not numbers")
    return Audio(samples, info)


def check_segment(
    path: str, info: AudioInfo, offset_s: float, duration_s: float | None, channel: int | None
) -> None:
    """Raise `AudioError` unless the audio has this stretch and this channel."""
    length_s, end_s = info.samples / info.sample_rate, offset_s + (duration_s or 0)
    if not info.samples:
        raise AudioError("empty_audio", f"{path} has no samples")
    if offset_s >= length_s or end_s > length_s + MAX_OVERSHOOT_S:
        raise AudioError(
            "segment_past_end", f"the segment reaches {end_s:g} s, and {path} lasts {length_s:g} s"
        )
    if channel is not None and channel >= info.channels:
        raise AudioError(
            "missing_channel",
            f"{path} has no channel {channel}: it has {info.channels}, counted from 0",
        )


class _Stream(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, which puts clicks into an MP3."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _opened(path: str, digest: str = "", *, is_command: bool = False) -> Iterator[_Stream]:
    try:
        with ExitStack() as stack:
            # Each name holds a temporary file open, even if the cache drops it.
            printed = _output_of(("bash", "-o", "pipefail", "-c", path)) if is_command else None
            name = printed.name if printed else path
            try:
                file = _open_natively(name, path, stack)
            except soundfile.LibsndfileError as error:
                converted = _convert(name, path, digest, error.error_string)
                file = _open_natively(converted.name, path, stack)
            yield file
    except soundfile.LibsndfileError as error:
        raise AudioError("corrupt_audio", f"{path}: {error.error_string}") from error
    except FileNotFoundError as error:
        raise AudioError("missing_audio", f"{path} does not exist") from error


def _open_natively(name: str, label: str, stack: ExitStack) -> _Stream:
    with Path(name).open("rb") as raw:
        if not raw.peek(1):
            raise AudioError("empty_audio", f"{label} has no bytes")
        if (mend := true_data_size(raw)) is None:
            return stack.enter_context(_Stream(name))
        # A private mapping takes the right size without a copy, and leaves the file as it is.
        mapped = stack.enter_context(mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_COPY))
    position, field = mend
    mapped[position : position + len(field)] = field
    return stack.enter_context(_Stream(mapped))


def _convert(name: str, label: str, digest: str, complaint: str) -> IO[bytes]:
    if not shutil.which("ffmpeg"):
        reason = "unsupported" if name.lower().endswith(AUDIO_SUFFIXES[14:]) else "corrupt"
        detail = f"{label}: {complaint} If it plays elsewhere, install ffmpeg to read it."
        raise AudioError(f"{reason}_audio", detail)
    # A playlist may pose as audio, and must not make ffmpeg fetch anything.
    source = ("-protocol_whitelist", "file", "-i", f"file:{name}", "-map", "0:a:0")
    try:
        return _output_of(
            ("ffmpeg", "-v", "error", *source, "-c:a", "pcm_f32be", "-f", "au", "-"), digest
        )
    except AudioError as error:
        raise AudioError("corrupt_audio", f"{label}: {complaint}") from error


@lru_cache(maxsize=4)
def _output_of(command: tuple[str, ...], digest: str = "") -> IO[bytes]:
    """What a command prints. It is kept a while, because a recording's segments come together."""
    output = tempfile.NamedTemporaryFile(prefix="corpusmill-")  # noqa: SIM115 - the cache owns it
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
    )
    if result.returncode:
        message = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AudioError("command_failed", f"`{command[-1]}` gave {result.returncode}: {message}")
    return output


def _mono_blocks(
    file: _Stream, start: int, frames: int, channel: int | None
) -> Iterator[NDArray[np.float32]]:
    if start:
        file.seek(start)
    while frames > 0:
        block = file.read(min(frames, _BLOCK_FRAMES), dtype="float32", always_2d=True)
        if not len(block):
            break
        frames -= len(block)
        is_mixed = channel is None and file.channels > 1
        yield block.mean(axis=1) if is_mixed else np.ascontiguousarray(block[:, channel or 0])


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
