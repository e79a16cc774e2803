"""Finding the speech in a recording with Silero's detector, and packing it into windows."""

from collections.abc import Iterator
from dataclasses import dataclass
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

    def spoken(self, words: list[str], ends_s: list[float] | None, before: int) -> Heard:
        """Its stretches, without the short ones in which no word ends, such as a dog's bark.

        Earlier windows had `before` letters.
        """
        if ends_s is None:
            return tuple((*stretch, None) for stretch in self.stretches)
        edges_s = [*accumulate(end_s - start_s for start_s, end_s in self.stretches)]
        letters = np.bincount(
            np.searchsorted(edges_s[:-1], ends_s), [*map(len, words)], len(edges_s)
        ).astype(int)
        rows = zip(self.stretches, letters, (before + letters.cumsum()).tolist(), strict=True)
        return tuple(
            (a, b, said) for (a, b), own, said in rows if own or b - a > _MAX_FALSE_ALARM_S
        )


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
