"""From a clip's times to those of its audio file."""

import math

from corpusmill.formats.alignments import Word
from corpusmill.speech.segments.pieces import TimedPhone, TimedWord


class Clock:
    """Turns a clip's times into the file's, inside a piece.

    It keeps microseconds, because all the words of a sentence never spoken may share one frame.
    """

    def __init__(self, offset_s: float, start_s: float, end_s: float) -> None:
        self.offset_s = offset_s
        self.first_us = math.ceil(round(start_s * 1e6, 2))
        self.last_us = math.floor(round(end_s * 1e6, 2))

    def __call__(self, time_s: float) -> float:
        return min(max(round((self.offset_s + time_s) * 1e6), self.first_us), self.last_us) / 1e6

    def word(self, word: Word) -> TimedWord:
        phones = tuple(TimedPhone(p.phone, self(p.start_s), self(p.end_s)) for p in word.phones)
        start, end = self(word.start_s), self(word.end_s)
        score = round(word.score, 4)
        marks = word.role, word.speaker, word.corrected, word.said, word.spelled
        doubts = word.uncertainty_ms or (None, None)
        return TimedWord(word.word, start, end, score, word.guessed, phones, *marks, *doubts)
