"""Reading a stretch of a recording, to be heard."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from corpusmill.formats.audio.decoding import Samples, at_speed, one_channel, read_blocks, resampled
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.audio.files import AudioFile, audio_file
from corpusmill.formats.audio.playback import play_part
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.runtime.silence import silenced_stderr
from corpusmill.speech.segments.sources import AudioSource


@dataclass(frozen=True)
class Track:
    """The channel of a file, or of a command's output, that was aligned."""

    path: str
    channel: int | None
    is_command: bool = False
    speed: float = 1.0
    cell: tuple[str, int] | None = None
    known: AudioInfo | None = None
    """What the build found. Finding it again would read all of a compressed file."""

    @classmethod
    def of(cls, source: AudioSource) -> Self:
        known = AudioInfo(source.sample_rate, source.channels, source.samples, source.kind)
        return cls(source.path, source.channel, source.is_command, known=known)

    def read(self, start_s: float, end_s: float, rate: int | None = None) -> tuple[Samples, int]:
        """As much of the stretch as there is, and its rate: the audio's own, unless given."""
        try:
            with silenced_stderr:  # The MP3 decoder complains of every seek.
                info, blocks = self._sought(start_s, end_s) or self._decoded(start_s, end_s)
        except (OSError, soundfile.LibsndfileError) as error:
            raise RecordError("corrupt_audio", f"{self.path} cannot be read: {error}") from error
        if (self.channel or 0) >= info.channels > 1:
            raise RecordError("missing_channel", f"{self.path} has no channel {self.channel}")
        mono, rate = (
            (one_channel(block, self.channel) for block in blocks),
            rate or info.sample_rate,
        )
        return np.nan_to_num(np.concatenate([*resampled(mono, info.sample_rate, rate)])), rate

    def _sought(self, start_s: float, end_s: float) -> tuple[AudioInfo, list[Samples]] | None:
        """Without reading the rest, if the format allows and the file is as the build found it."""
        if self.is_command or not (info := self.known) or not Path(self.path).is_file():
            return None
        start, end = _frames(info, start_s, end_s)
        if info.kind == "other":
            part = play_part(self.path, start, end)
            if part is None or len(part) != 4 * (end - start) * info.channels:
                return None
            return info, [np.frombuffer(part, np.float32).reshape(-1, info.channels)]
        now = soundfile.info(self.path)
        if AudioInfo(now.samplerate, now.channels, now.frames, info.kind) != info:
            return None
        return info, [*read_blocks(AudioFile(self.path, info, None), start, end - start)]

    def _decoded(self, start_s: float, end_s: float) -> tuple[AudioInfo, list[Samples]]:
        with (
            unpacked([Clip("audio", self.path, "", 0, cell=self.cell)]) as [clip],
            audio_file(clip.path, self.path, is_command=self.is_command) as file,
        ):
            info = at_speed(file.info, self.speed)
            start, end = _frames(info, start_s, end_s)
            return info, [*read_blocks(file, start, end - start)]


def _frames(info: AudioInfo, *times_s: float) -> list[int]:
    return [min(round(time_s * info.sample_rate), info.samples) for time_s in times_s]
