"""Writing a corpus's word timings as JSON lines and as CTM."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from corpusmill.speech.segments.pieces import Piece, TimedWord
from corpusmill.speech.segments.recordings import read_recordings


def export_words(audio_root: Path, pieces: list[Path], output: Path) -> None:
    with output.open("wb") as file:
        for recording in read_recordings(pieces, audio_root):
            lines = (_line(piece, recording.id) for piece in recording.pieces())
            file.writelines(to_json(line) + b"\n" for line in lines)


def export_ctm(audio_root: Path, pieces: list[Path], output: Path) -> None:
    with output.open("w", encoding="utf-8") as file:
        for recording in read_recordings(pieces, audio_root):
            file.writelines(_ctm_lines(recording.id, list(recording.pieces())))


def _line(piece: Piece, recording: str) -> dict[str, Any]:
    return {
        "id": piece.id,
        "source_id": piece.source_id,
        "utterance": piece.utterance,
        "recording": recording,
        "audio": piece.source.path,
        "speaker": piece.speaker,
        "split": None if piece.is_barred else piece.split,
        "start": piece.start_s,
        "end": round(piece.end_s, 8),
        "score": piece.score,
        "suspect": piece.suspect,
        **piece.provenance,
        "measures": piece.measures,
        "metadata": piece.metadata,
        "words": list(map(_word, piece.words)),
        "events": piece.events,
    }


def _word(word: TimedWord) -> dict[str, Any]:
    optional = {
        "role": word.role,
        "speaker": word.speaker,
        "corrected": word.corrected,
        "spelled": " ".join(spoken for _, spoken in word.spelled),
    }
    return {
        "word": word.word,
        "start": word.start,
        "end": word.end,
        "score": word.score,
        "uncertainty_ms": word.uncertainty_ms,
        "start_uncertainty_ms": word.start_uncertainty_ms,
        "end_uncertainty_ms": word.end_uncertainty_ms,
        "guessed": word.guessed,
        "phones": word.phones,
    } | {key: value for key, value in optional.items() if value}


def _ctm_lines(recording: str, pieces: list[Piece]) -> Iterator[str]:
    """By channel and then by time, as sclite requires. Channels count from 1."""
    words = [((piece.source.channel or 0) + 1, word) for piece in pieces for word in piece.words]
    for channel, word in sorted(words, key=lambda pair: (pair[0], pair[1].start)):
        times = f"{_seconds(word.start)} {_seconds(word.end - word.start)}"
        yield f"{recording} {channel} {times} {word.word} {word.score:.4f}\n"


def _seconds(time_s: float) -> str:
    """With three decimals, or six if it needs them."""
    return f"{time_s:.6f}".removesuffix("000")
