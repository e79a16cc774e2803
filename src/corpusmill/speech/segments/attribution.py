"""Saying of each piece who wrote its text, and how far a recogniser believes it."""

from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import fmean

from corpusmill.formats.decisions import letters_of
from corpusmill.formats.transcripts import Origins, Run
from corpusmill.speech.segments.pieces import Piece

# A doubt about a word that fits its audio is mostly about its spelling, so it counts for less.
_WEIGHT_IF_FIT, _WEIGHT_OF_MISFIT = 0.75, 2.5


class Attribution:
    """Of one utterance, whose pieces must come in order."""

    def __init__(self, origins: Origins | None) -> None:
        self._letters = [run for run in origins.runs for _ in range(run.length)] if origins else []
        self._is_suggestion = bool(origins and origins.is_suggestion)
        self._language, self._seen = origins.language if origins else None, 0

    @property
    def is_recognised(self) -> bool:
        return any(letter.origin == "recognised" for letter in self._letters)

    def edges(self) -> set[int]:
        """The letters at which a segment must start, so that none mixes a person and a machine."""
        pairs = pairwise(letter.origin == "recognised" for letter in self._letters)
        return {number for number, (before, after) in enumerate(pairs, 1) if before != after}

    def attributed(self, piece: Piece) -> Piece:
        if not self._letters:
            return piece
        start, self._seen = self._seen, self._seen + len(letters_of(piece.text))
        letters = self._letters[start : self._seen]
        origins = {letter.origin for letter in letters}
        piece = replace(piece, language=self._language or piece.language)
        if "recognised" in origins:
            piece = replace(piece, is_suggestion=self._is_suggestion)
            return replace(piece, origin="recognised", evidence=_confidence(piece, letters))
        # One wrong word spoils a person's transcript, and the rest say nothing about it.
        values = (letter.evidence for letter in letters if letter.evidence is not None)
        piece = replace(piece, evidence=min(values, default=None))
        return replace(piece, origin="retyped") if "retyped" in origins else piece


def _confidence(piece: Piece, letters: list[Run]) -> float:
    ends = accumulate(len(word.word) for word in piece.words)
    doubts = (
        min(1, (1 - sure) * (_WEIGHT_IF_FIT + _WEIGHT_OF_MISFIT * (1 - word.score)))
        for word, end in zip(piece.words, ends, strict=True)
        if (sure := letters[end - 1].evidence) is not None
    )
    return round(1 - fmean([*doubts] or [1]), 3)
