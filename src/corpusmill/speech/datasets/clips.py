"""Cutting examples out of the original audio."""

import io
import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import soundfile

from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.rejections import RecordError
from corpusmill.parallel import ordered_map
from corpusmill.records import Clip
from corpusmill.speech.datasets.examples import Example

log = logging.getLogger(__name__)


def encoded_clips(
    examples: list[Example], clips: list[Clip], sample_rate: int | None, format: str, threads: int
) -> Iterator[tuple[Example, bytes]]:
    """Each example with a 16-bit mono file of it, at `sample_rate` or else at its own."""
    lowest = min((example.sample_rate for example in examples), default=None)
    if sample_rate and lowest and lowest < sample_rate:
        log.warning(
            "Clips at %d Hz are made from recordings at %d Hz, so their highest frequencies are "
            "empty. speech.export.sample_rate sets their rate.",
            *(sample_rate, lowest),
        )
    wanted = {example.utterance for example in examples}
    with unpacked([clip for clip in clips if clip.id in wanted]) as readable:
        clip_of = {clip.id: clip for clip in readable}

        def encode(example: Example) -> tuple[Example, bytes]:
            rate, file = sample_rate or example.sample_rate, io.BytesIO()
            samples = _samples(example, clip_of[example.utterance], rate)
            soundfile.write(file, samples, rate, "PCM_16", format=format)
            return example, file.getvalue()

        yield from ordered_map(encode, examples, threads)


def _samples(example: Example, clip: Clip, sample_rate: int) -> np.ndarray:
    if example.is_part:
        clip = replace(clip, offset_s=example.start_s, duration_s=example.duration_s)
    try:
        samples = load_clip(replace(clip, channel=example.channel), sample_rate).samples
    except RecordError as error:
        if error.reason != "silent_audio":  # A part may be silent where its recording is not.
            raise
        samples = np.zeros(round(example.duration_s * sample_rate), np.float32)
    return np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
