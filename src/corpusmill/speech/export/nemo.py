"""A NeMo manifest."""

import logging
from pathlib import Path
from typing import Any

from corpusmill.files import write_records
from corpusmill.speech.segments.pieces import Piece
from corpusmill.speech.segments.recordings import read_recordings
from corpusmill.speech.selection.select import Selection

log = logging.getLogger(__name__)


def export_nemo(selection: Selection, audio_root: Path, pieces: list[Path], output: Path) -> None:
    recordings = read_recordings(pieces, audio_root)
    files = (piece for r in recordings if not r.source.is_command for piece in r.pieces())
    write_records(output, map(_line, filter(None, map(selection.keep, files))))
    if piped := sum(recording.source.is_command for recording in recordings):
        log.warning("nemo.jsonl leaves out %d piped recordings: NeMo reads only files.", piped)


def _line(piece: Piece) -> dict[str, Any]:
    line = {
        "audio_filepath": piece.source.path,
        "offset": piece.start_s,
        "duration": piece.duration_s,
        "text": piece.normalized,
        "id": piece.id,
        "speaker": piece.speaker,
        "split": piece.split,
    }
    if piece.source.channel is not None and piece.source.channels > 1:
        line["channel_selector"] = piece.source.channel
    return line
