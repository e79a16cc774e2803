"""Parting the speakers of an utterance that has several, as a run of subtitles may."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from corpusmill.formats.alignments import Alignment
from corpusmill.records import Voices


def by_voice(alignment: Alignment, voices: Voices, duration_s: float) -> Alignment:
    """With each word's speaker, and marked to be cut into segments, which part speakers."""
    if not voices:
        return alignment
    starts = [word for word, _ in voices]
    written = accumulate(not word.continues for word in alignment.words)
    words = [
        replace(word, speaker=voices[bisect_right(starts, number - 1) - 1][1] or None)
        for word, number in zip(alignment.words, written, strict=True)
    ]
    stretches = alignment.segments or (alignment.whole(duration_s),)
    return replace(alignment, words=words, segments=stretches)
