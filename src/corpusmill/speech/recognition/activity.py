"""Finding the speech in a recording with Silero's detector, and packing it into windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from corpusmill.formats.audio.decoding import Samples
from corpusmill.records import Heard

SAMPLE_RATE = 16000
_FULL = 0.6
_MIN_PAUSE_MS, _MARGIN_MS = 300, 400
_MIN_SPEECH_MS = 150
_MAX_FALSE_ALARM_S = 2


@dataclass(frozen=True)
class Window:
    """Some speech, without the music, noise and silence that lay between its stretches."""

    samples: Samples
    stretches: tuple[tuple[float, float], ...]

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def stretches_at(self, times_s: list[float]) -> list[int]:
        """The number of the stretch at each of these seconds of the window."""
        return np.searchsorted(self._edges_s[1:-1], times_s).tolist()

    def in_clip(self, times_s: list[float]) -> list[float]:
        return [
            round(self.stretches[number][0] + time_s - self._edges_s[number], 2)
            for number, time_s in zip(self.stretches_at(times_s), times_s, strict=True)
        ]

    def may_be_noise(self, number: int) -> bool:
        """Whether a stretch is as short as what the detector takes for speech, such as a bark."""
        return self._edges_s[number + 1] - self._edges_s[number] <= _MAX_FALSE_ALARM_S

    def spoken(self, words: list[str], ends_s: list[float], before: int) -> Heard:
        """Its stretches, without the noises. Earlier windows had `before` letters."""
        lengths = [*map(len, words)]
        letters = np.bincount(self.stretches_at(ends_s), lengths, len(self.stretches)).astype(int)
        said = (before + letters.cumsum()).tolist()
        return tuple(
            (*stretch, said[number])
            for number, stretch in enumerate(self.stretches)
            if letters[number] or not self.may_be_noise(number)
        )

    def without(self, numbers: set[int]) -> "Window":
        edges = [round(edge_s * SAMPLE_RATE) for edge_s in self._edges_s[1:-1]]
        parts = np.split(self.samples, edges)
        kept = [number for number in range(len(parts)) if number not in numbers]
        return Window(np.hstack([parts[n] for n in kept]), tuple(self.stretches[n] for n in kept))

    @cached_property
    def _edges_s(self) -> list[float]:
        return [0, *accumulate(end_s - start_s for start_s, end_s in self.stretches)]


def speech_windows(samples: Samples, max_s: float) -> Iterator[Window]:
    """As full as they can be, since Whisper takes as long for a word as for half a minute."""
    options = VadOptions(
        min_speech_duration_ms=_MIN_SPEECH_MS,
        max_speech_duration_s=max_s,
        min_silence_duration_ms=_MIN_PAUSE_MS,
        speech_pad_ms=_MARGIN_MS,
    )
    spans = [(one["start"], one["end"]) for one in get_speech_timestamps(samples, options)]
    while spans:
        ends = accumulate(end - start for start, end in spans)
        lengths = [*takewhile(lambda length: length <= max_s * SAMPLE_RATE, ends)]
        count = max(1, len(lengths))
        if count < len(spans):
            # It ends at its longest late pause, which most often ends a sentence.
            late = (n for n, length in enumerate(lengths, 1) if length >= _FULL * lengths[-1])
            count = max(late, key=lambda n: (spans[n][0] - spans[n - 1][1], n), default=1)
        yield _window(samples, spans[:count])
        spans = spans[count:]


def _window(samples: Samples, spans: list[tuple[int, int]]) -> Window:
    joined = np.concatenate([samples[start:end] for start, end in spans])
    return Window(joined, tuple((start / SAMPLE_RATE, end / SAMPLE_RATE) for start, end in spans))
