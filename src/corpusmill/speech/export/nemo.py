"""A NeMo manifest.

NeMo opens files itself and takes no channel from a line, so other audio is listed as its copy.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.files import write_records
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.segments.pieces import copy_of
from corpusmill.speech.segments.recordings import Recording, read_recordings
from corpusmill.speech.selection.select import Selection


def export_nemo(selection: Selection, audio_root: Path, pieces: list[Path], output: Path) -> None:
    recordings = read_recordings(pieces, audio_root)
    write_records(output, (line for one in recordings for line in _lines(one, selection)))


def _lines(recording: Recording, selection: Selection) -> Iterator[dict[str, Any]]:
    for shard, place in recording.places:
        if piece := selection.keep(shard.piece(place)):
            audio, offset_s = piece.source.path, piece.start_s
            if not piece.source.is_plain:
                audio = str(copy_of(shard.folder, piece.utterance))
                offset_s = round(piece.first_frame * FRAME_SHIFT_S, 8)
            yield {
                "audio_filepath": audio,
                "offset": offset_s,
                "duration": piece.duration_s,
                "text": piece.normalized,
                "id": piece.id,
                "speaker": piece.speaker,
                "split": piece.split,
            } | piece.provenance
