"""Parting the speakers of an utterance that has several, as an interview or subtitles may."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from corpusmill.formats.alignments import Alignment, Word
from corpusmill.records import Voices


def by_voice(alignment: Alignment, voices: Voices, duration_s: float) -> Alignment:
    """With each word's speaker, and marked to be cut into segments, which part speakers."""
    if voices:
        alignment = replace(alignment, words=_with_speakers(alignment, voices))
    elif len({word.speaker for word in alignment.words} - {None}) < 2:  # These come from labels.
        return alignment
    return replace(alignment, segments=alignment.segments or (alignment.whole(duration_s),))


def _with_speakers(alignment: Alignment, voices: Voices) -> list[Word]:
    starts = [word for word, _ in voices]
    written = accumulate(not word.continues for word in alignment.words)
    return [
        replace(word, speaker=voices[bisect_right(starts, number - 1) - 1][1] or None)
        for word, number in zip(alignment.words, written, strict=True)
    ]
