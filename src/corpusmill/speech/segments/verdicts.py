"""Honouring a person's verdicts on parts of transcripts, however the timings have moved since."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate

from corpusmill.formats.alignments import Alignment
from corpusmill.formats.rejections import DROPPED
from corpusmill.records import Rejection, Verdicts
from corpusmill.speech.segments.pieces import Piece


class VerdictFilter:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts = verdicts
        self._letters_seen: Counter[str] = Counter()
        self.rejections: list[Rejection] = []
        self.dropped: list[Piece] = []

    def cuts(self, alignment: Alignment) -> set[int]:
        """The words at which a verdict starts or ends, and so a segment must."""
        if not (verdicts := self._verdicts.get(alignment.id)):
            return set()
        edges = {edge for verdict in verdicts for edge in (verdict.start, verdict.end)}
        ends = accumulate(len(word.word) for word in alignment.words[:-1])
        return {number for number, end in enumerate(ends, 1) if end in edges}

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
