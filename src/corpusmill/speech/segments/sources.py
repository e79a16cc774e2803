"""Telling other toolkits how to read the audio that the features were computed from.

FFmpeg converts ordinary files. Its versions time the others differently, so corpusmill's own
decoder prints those.
"""

import os
import shlex
import sys
from dataclasses import dataclass, replace

from corpusmill.formats.features import AudioKind, FeatureEntry
from corpusmill.records import Clip

PYTHON_VARIABLE = "CORPUSMILL_PYTHON"
"""The interpreter that has corpusmill, for a job that runs in a conda environment without it."""


@dataclass(frozen=True, slots=True)
class AudioSource:
    """Where a piece's audio comes from."""

    path: str
    kind: AudioKind
    channel: int | None
    """From 0. None: the mean of all channels."""
    sample_rate: int
    channels: int
    samples: int
    is_command: bool = False

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate

    @property
    def is_plain(self) -> bool:
        """Whether a toolkit that just opens the file gets the samples that were aligned."""
        return not self.is_command and self.kind != "other" and self.channels == 1


def source_of(clip: Clip, entry: FeatureEntry) -> AudioSource:
    """A command makes a recording of audio that is at another speed, or inside a Parquet file."""
    info = entry.audio
    shape = (info.sample_rate, info.channels, info.samples)
    source = AudioSource(clip.path, info.kind, entry.channel, *shape, clip.is_command)
    options = ["--speed", clip.speed] if clip.speed != 1 else []
    if not (options := [*options, *(("--cell", *clip.cell) if clip.cell else ())]):
        return source
    command = f"{_own_decoder(source)} {shlex.join(map(str, options))}"
    return replace(source, path=command, kind="pcm16_wav", is_command=True)


def kaldi_wav(source: AudioSource, sample_rate: int) -> str:
    """A wav.scp entry that gives 16-bit mono WAV."""
    if source.kind == "pcm16_wav" and source.channels == 1 and source.sample_rate == sample_rate:
        if source.is_command:
            return f"{source.path} |"
        # Kaldi refuses a file name with a `|` anywhere in it.
        if source.path.isprintable() and "|" not in source.path:
            return source.path
    if source.kind == "other" or source.channels > 2:  # FFmpeg would weigh them as surround sound.
        channel = "" if source.channel is None else f" --channel {source.channel}"
        return f"{_own_decoder(source)} --rate {sample_rate}{channel} |"
    channel = "-ac 1" if source.channel is None else f"-af 'pan=mono|c0=c{source.channel}'"
    return f"{_ffmpeg(source)} {channel} -ar {sample_rate} -c:a pcm_s16le -f wav - |"


def lhotse_source(source: AudioSource) -> dict[str, object]:
    """An `AudioSource` with every channel, at the file's own rate."""
    # Lhotse gives SPHERE to sph2pipe, which few people have.
    is_sphere = not source.is_command and source.path.lower().endswith(".sph")
    is_decoded = source.kind == "other" or is_sphere
    return {
        "type": "command" if is_decoded or source.is_command else "file",
        "channels": list(range(source.channels)),
        "source": _own_decoder(source) if is_decoded else source.path,
    }


def _own_decoder(source: AudioSource) -> str:
    python = shlex.quote(os.environ.get(PYTHON_VARIABLE, sys.executable))
    program = f"{python} -P -m corpusmill.formats.audio_pipe"
    if source.is_command:
        return f"({source.path}) | {program} -"
    return f"{program} {_one_line(source.path)}"


def _ffmpeg(source: AudioSource) -> str:
    if source.is_command:
        return f"({source.path}) | ffmpeg -v error -i -"
    return f"ffmpeg -nostdin -v error -i {_one_line(source.path)}"


def _one_line(path: str) -> str:
    """Quoted for the shell. A line break in a file's name would end the entry in wav.scp."""
    if "\n" not in path:
        return shlex.quote(path)
    escaped = path.replace("\\", "\\\\").replace("\n", "\\n")
    return f'"$(printf %b {shlex.quote(escaped)})"'
