"""Making any audio a file that libsndfile reads to its true end."""

import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, cast

import soundfile

from corpusmill.errors import UserError
from corpusmill.formats.audio_headers import mended_header
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.silence import silenced_stderr

# Lossless formats come first, for a folder that has one recording in several.
_NATIVE_SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".aiff", ".aif", ".au", ".caf", ".w64", ".rf64"),
    *(".opus", ".ogg", ".oga", ".mp3"),
)
_FFMPEG_SUFFIXES = (
    *(".wv", ".ape", ".shn", ".wv1"),
    *(".m4a", ".aac", ".mp4", ".mov", ".webm", ".mkv", ".mka", ".wma", ".amr", ".3gp"),
)
AUDIO_SUFFIXES = _NATIVE_SUFFIXES + _FFMPEG_SUFFIXES
BLOCK_FRAMES = 1 << 18


class Stream(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, which puts clicks into an MP3."""

    def seekable(self) -> bool:
        return False


@dataclass(frozen=True)
class AudioFile:
    name: str
    info: AudioInfo
    temporary: IO[bytes] | None
    """The copy that `name` names, if one was needed. It lasts as long as this does."""


@contextmanager
def audio_file(path: str, *, is_command: bool = False, digest: str = "") -> Iterator[AudioFile]:
    """The audio of a file or of a command. Any failure to read it becomes an `RecordError`."""
    try:
        # The MP3 decoder chatters.
        with silenced_stderr if ".mp3" in path.lower() else nullcontext():
            yield _prepared(
                path, is_command, digest if is_command else Path(path).stat().st_ctime_ns
            )
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ")
        raise RecordError("corrupt_audio", f"{path} cannot be decoded: {cause}") from error
    except FileNotFoundError as error:
        raise RecordError("missing_audio", f"{error.filename} does not exist") from error


@lru_cache(maxsize=4)  # A recording's segments come one after another.
def _prepared(path: str, is_command: bool, version: object) -> AudioFile:
    copy = _output_of(["bash", "-o", "pipefail", "-c", path]) if is_command else None
    with Path(copy.name if copy else path).open("rb") as file:
        if not file.peek(1):
            raise RecordError("empty_audio", f"{path} has no bytes")
        if header := mended_header(file):
            copy = _temporary()
            copy.write(header)
            shutil.copyfileobj(file, copy)
            copy.flush()
    name = copy.name if copy else path
    try:
        stream = Stream(name)
    except soundfile.LibsndfileError:
        copy = _converted(name, path)
        stream = Stream(name := copy.name)
    with stream:
        return AudioFile(name, AudioInfo(stream.samplerate, stream.channels, _length(stream)), copy)


def _length(stream: Stream) -> int:
    """The header's length if the audio reaches that far, and otherwise what decoding finds."""
    if stream.format not in ("FLAC", "MP3") and stream.frames < 2**62:
        return int(stream.frames)  # libsndfile has checked it against the file's size.
    with suppress(soundfile.LibsndfileError):
        stream.seek(stream.frames - 1)
        if len(stream.read(1)):
            return int(stream.frames)
    with Stream(stream.name) as again:
        return sum(iter(lambda: len(again.read(BLOCK_FRAMES, "int16")), 0))


def _converted(name: str, label: str) -> IO[bytes]:
    if not shutil.which("ffmpeg"):
        if name.lower().endswith(_FFMPEG_SUFFIXES):
            raise RecordError("unsupported_audio", f"{label} needs ffmpeg, which is not installed")
        detail = f"{label} is damaged, or is in a format that needs ffmpeg, which is not installed"
        raise RecordError("corrupt_audio", detail)
    # A playlist may pose as audio, and must not make ffmpeg fetch anything.
    source = ["-protocol_whitelist", "file", "-i", f"file:{name}", "-map", "0:a:0"]
    try:
        return _output_of(["ffmpeg", "-v", "error", *source, "-c:a", "pcm_f32be", "-f", "au", "-"])
    except RecordError as error:
        raise RecordError("corrupt_audio", f"{label} is damaged, or is not audio") from error


def _output_of(command: list[str]) -> IO[bytes]:
    """The output comes through a pipe, so that a full disk is not blamed on the recording."""
    output = _temporary()
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=errors) as process,
    ):
        shutil.copyfileobj(cast(IO[bytes], process.stdout), output)
        output.flush()
        if (status := process.wait()) == -signal.SIGKILL:
            raise UserError(f"{shlex.join(command)} was killed, perhaps for lack of memory.")
        if status:
            errors.seek(0)
            message = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            detail = f"`{command[-1]}` ended with status {status}: {message}"
            raise RecordError("command_failed", detail)
    return output


def _temporary() -> IO[bytes]:
    return tempfile.NamedTemporaryFile(prefix="corpusmill-")
