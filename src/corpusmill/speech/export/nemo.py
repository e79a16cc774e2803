"""A NeMo manifest."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from corpusmill.config.datasets import NormalizeSettings
from corpusmill.files import write_records
from corpusmill.records import Split
from corpusmill.speech.export.said import trained_text
from corpusmill.speech.segments.recordings import Recording, read_recordings

log = logging.getLogger(__name__)


def export_nemo(
    audio_root: Path,
    drop_suspect: bool,
    pieces: list[Path],
    output: Path,
    held_out: Mapping[str, Split] = {},
    cleaning: NormalizeSettings | None = None,
) -> None:
    recordings = read_recordings(pieces, audio_root, drop_suspect)
    write_records(output, _lines(recordings, held_out, cleaning))
    if piped := sum(recording.first.is_command for recording in recordings):
        log.warning("nemo.jsonl leaves out %d piped recordings: NeMo reads only files.", piped)


def _lines(
    recordings: list[Recording], held_out: Mapping[str, Split], cleaning: NormalizeSettings | None
) -> Iterator[dict[str, Any]]:
    for recording in recordings:
        if recording.first.is_command:
            continue
        for piece in recording.pieces():
            line = {
                "audio_filepath": piece.source.path,
                "offset": piece.start_s,
                "duration": piece.duration_s,
                "text": trained_text(piece, cleaning),
                "id": piece.id,
                "speaker": piece.speaker,
                "split": held_out.get(piece.utterance, "train"),
            }
            if piece.source.channel is not None and piece.source.channels > 1:
                line["channel_selector"] = piece.source.channel
            yield line
