"""Telling other toolkits how to read audio. What they cannot open is piped through ffmpeg."""

import shlex
from dataclasses import dataclass
from typing import Literal

Kind = Literal["pcm16_wav", "libsndfile", "ffmpeg", "command"]


@dataclass(frozen=True, slots=True)
class Source:
    """Where a piece's audio comes from."""

    path: str
    kind: Kind
    channel: int | None
    """From 0. None: the mean of all channels."""
    sample_rate: int
    channels: int
    samples: int

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate


def kaldi_wav(source: Source, sample_rate: int) -> str:
    """A wav.scp entry for the audio that the features were computed from, as 16-bit mono WAV."""
    if source.channels == 1 and source.sample_rate == sample_rate:
        if source.kind == "command":
            return f"{source.path} |"
        # Kaldi refuses a file name with a `|` anywhere in it.
        if source.kind == "pcm16_wav" and source.path.isprintable() and "|" not in source.path:
            return source.path
    channel = "-ac 1" if source.channel is None else f"-af 'pan=mono|c0=c{source.channel}'"
    return f"{_ffmpeg(source)} {channel} -ar {sample_rate} -c:a pcm_s16le -f wav - |"


def lhotse_source(source: Source) -> dict[str, object]:
    """An `AudioSource` with every channel, at the file's own rate."""
    place = f"{_ffmpeg(source)} -f wav -" if source.kind == "ffmpeg" else source.path
    return {
        "type": "command" if source.kind in ("ffmpeg", "command") else "file",
        "channels": list(range(source.channels)),
        "source": place,
    }


def _ffmpeg(source: Source) -> str:
    """The start of a shell command that decodes the source."""
    if source.kind == "command":
        return f"({source.path}) | ffmpeg -v error -i -"
    has_wrong_length = source.kind == "ffmpeg" and source.path.lower().endswith(".wav")
    options = "-nostdin -v error" + " -ignore_length 1" * has_wrong_length
    return f"ffmpeg {options} -i {_one_line(source.path)}"


def _one_line(path: str) -> str:
    """Quoted for the shell. A line break in a file's name would end the entry in wav.scp."""
    if "\n" not in path:
        return shlex.quote(path)
    escaped = path.replace("\\", "\\\\").replace("\n", "\\n")
    return f'"$(printf %b {shlex.quote(escaped)})"'
