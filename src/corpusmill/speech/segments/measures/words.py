"""The measures that come from a piece's times and words."""

from corpusmill.speech.segments.measures.measuring import PieceAudio
from corpusmill.speech.segments.pieces import Piece, TimedWord


def duration_s(piece: Piece, audio: PieceAudio) -> float:
    return piece.duration_s


def score(piece: Piece, audio: PieceAudio) -> float | None:
    return piece.score if piece.words else None


def confidence(piece: Piece, audio: PieceAudio) -> float | None:
    return piece.evidence if piece.origin == "recognised" else None


def agreement(piece: Piece, audio: PieceAudio) -> float | None:
    return None if piece.origin == "recognised" else piece.evidence


def speaking_rate(piece: Piece, audio: PieceAudio) -> float | None:
    """In letters, since some scripts mark no words. Numbers are left out."""
    words = [w for w in _spoken(piece) if not (w.spelled or any(map(str.isdigit, w.word)))]
    letters = sum(sum(map(str.isalpha, word.said or word.word)) for word in words)
    seconds = sum(word.end - word.start for word in words)
    return round(letters / seconds, 2) if seconds else None


def pause_before_s(piece: Piece, audio: PieceAudio) -> float | None:
    if not (words := _spoken(piece)):
        return None
    talk = (e.end for e in piece.events if e.kind == "speech" and e.start < words[0].start)
    return round(max(0, words[0].start - max([piece.start_s, *talk])), 3)


def pause_after_s(piece: Piece, audio: PieceAudio) -> float | None:
    if not (words := _spoken(piece)):
        return None
    talk = (e.start for e in piece.events if e.kind == "speech" and e.end > words[-1].end)
    return round(max(0, min([piece.end_s, *talk]) - words[-1].end), 3)


def _spoken(piece: Piece) -> list[TimedWord]:
    return [word for word in piece.words if not word.role and any(map(str.isalnum, word.word))]
