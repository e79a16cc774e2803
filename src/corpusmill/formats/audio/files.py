"""Making any audio a file that libsndfile reads as a player would."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import soundfile

from corpusmill.formats.audio.commands import run_into
from corpusmill.formats.audio.lengths import is_unfinished_wav, plays_otherwise
from corpusmill.formats.features import AudioInfo, AudioKind
from corpusmill.formats.rejections import RecordError
from corpusmill.runtime.silence import silenced_stderr

# For a folder that has one recording in several formats, the better comes first.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".aiff", ".aif", ".au", ".caf", ".w64", ".rf64"),
    *(".opus", ".ogg", ".oga", ".mp3"),
    *(".wv", ".ape", ".shn", ".wv1"),
    *(".m4a", ".aac", ".mp4", ".mov", ".webm", ".mkv", ".mka", ".wma", ".amr", ".3gp"),
    *(".m4b", ".m4v", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".ogv"),
)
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
    is_raw: bool = False

    def open(self) -> Stream:
        if not self.is_raw:
            return Stream(self.name)
        rate, channels = self.info.sample_rate, self.info.channels
        return Stream(self.name, "r", rate, channels, "FLOAT", format="RAW")


@contextmanager
def audio_file(
    path: str, label: str, *, is_command: bool = False, digest: str = ""
) -> Iterator[AudioFile]:
    """The audio of a file or of a command. A failure is a `RecordError` that calls it `label`."""
    try:
        # The MP3 decoder writes warnings about harmless tags.
        with silenced_stderr if ".mp3" in path.lower() else nullcontext():
            if is_command:
                yield _of_command(path, label, digest)
            else:
                yield _of_file(path, label, Path(path).stat().st_ctime_ns)
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ")
        raise RecordError("corrupt_audio", f"{label} cannot be decoded: {cause}") from error
    except FileNotFoundError as error:
        if error.filename != path:
            raise
        raise RecordError("missing_audio", f"{label} does not exist") from error


# A recording's segments come one after another. `version` tells a changed one from the cached.
@lru_cache(maxsize=4)
def _of_command(command: str, label: str, version: object) -> AudioFile:
    run_into(copy := _temporary(), command)
    return _prepared(copy.name, label, copy)


@lru_cache(maxsize=4)
def _of_file(path: str, label: str, version: object) -> AudioFile:
    return _prepared(path, label, None)


def _prepared(name: str, label: str, temporary: IO[bytes] | None) -> AudioFile:
    with Path(name).open("rb") as file:
        if not file.peek(1):
            raise RecordError("empty_audio", f"{label} has no bytes")
        if is_unfinished_wav(file):
            return _played(name, label, ignore_length="1")
    try:
        stream = Stream(name)
    except soundfile.LibsndfileError:
        return _played(name, label)
    with stream:
        if plays_otherwise(stream, label):
            return _played(name, label)
        samples = _length(stream)
        info = AudioInfo(stream.samplerate, stream.channels, samples, _kind(stream, samples))
        return AudioFile(name, info, temporary)


def _played(name: str, label: str, **options: str) -> AudioFile:
    from corpusmill.formats.audio.playback import play_into

    try:
        sample_rate, channels = play_into(copy := _temporary(), name, **options)
    except RecordError as error:
        raise RecordError(error.reason, f"{label} {error}") from error
    with Stream(copy.name, "r", sample_rate, channels, "FLOAT", format="RAW") as stream:
        info = AudioInfo(sample_rate, channels, stream.frames, "other")
    return AudioFile(copy.name, info, copy, is_raw=True)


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


def _kind(stream: Stream, samples: int) -> AudioKind:
    if samples != stream.frames:
        return "other"
    is_wav = stream.format in ("WAV", "WAVEX") and stream.subtype == "PCM_16"
    return "pcm16_wav" if is_wav else "libsndfile"


def _temporary() -> IO[bytes]:
    return tempfile.NamedTemporaryFile(prefix="corpusmill-")
