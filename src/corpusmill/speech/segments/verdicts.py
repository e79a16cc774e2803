"""Honouring a person's verdicts on parts of transcripts, however the timings have moved since."""

import math
from collections import Counter
from dataclasses import replace
from itertools import groupby

from corpusmill.formats.alignments import Alignment, Word
from corpusmill.formats.rejections import DROPPED
from corpusmill.records import Rejection, Transcript, Verdicts
from corpusmill.speech.segments.pieces import Piece


class VerdictFilter:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts = verdicts
        self._letters_seen: Counter[str] = Counter()
        self.rejections: list[Rejection] = []
        self.dropped: list[Piece] = []

    def edges(self, utterance: str) -> set[int]:
        """The letters at which a verdict starts or ends, and so a segment must."""
        return {edge for v in self._verdicts.get(utterance, ()) for edge in (v.start, v.end)}

    def sift(self, piece: Piece) -> Piece | None:
        """None if any of it was dropped. An utterance's pieces must come in order."""
        if not (verdicts := self._verdicts.get(piece.utterance)):
            return piece
        start = self._letters_seen[piece.utterance]
        end = self._letters_seen[piece.utterance] = start + sum(len(w.word) for w in piece.words)
        if any(not v.keep and v.start < end and start < v.end for v in verdicts):
            detail = f"{piece.start_s:.3f} to {piece.end_s:.3f} s: {piece.text}"
            self.rejections.append(Rejection(piece.id, "", DROPPED, detail))
            self.dropped.append(piece)
            return None
        is_kept = any(v.keep and v.start <= start and end <= v.end for v in verdicts)
        return replace(piece, suspect=False, vouched_for=True) if is_kept else piece


def with_dropped_placed(alignment: Alignment, transcript: Transcript) -> Alignment:
    """Dropped words were not looked for, so they share the unwritten speech where they stand."""
    if not transcript.dropped:
        return alignment
    words, first = list(alignment.words), 0
    for is_dropped, run in groupby(transcript.are_dropped(word.word for word in alignment.words)):
        end = first + len(list(run))
        after_s = words[first - 1].end_s if first else 0
        before_s = words[end].start_s if end < len(words) else math.inf
        talk = [e for e in alignment.events if after_s < (e.start_s + e.end_s) / 2 < before_s]
        if is_dropped and talk:
            span_s = max(talk[0].start_s, after_s), min(talk[-1].end_s, before_s)
            words[first:end] = _spread(words[first:end], *span_s)
        first = end
    return replace(alignment, words=words)


def _spread(words: list[Word], start_s: float, end_s: float) -> list[Word]:
    step_s = (end_s - start_s) / len(words)
    return [
        replace(word, start_s=start_s + n * step_s, end_s=start_s + (n + 1) * step_s)
        for n, word in enumerate(words)
    ]
