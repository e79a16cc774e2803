"""Writing a corpus for training: Lhotse cuts, a Kaldi data folder and a NeMo manifest."""

import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.config.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.speech.export.cuts import write_lhotse
from corpusmill.speech.export.kaldi_data import write_kaldi_data
from corpusmill.speech.export.recordings import Recording, read_recordings, without_suspects

log = logging.getLogger(__name__)


def export_manifests(
    settings: FeatureSettings,
    drop_suspect: bool,
    pieces: list[Path],
    cuts_out: Path,
    recordings_out: Path,
    supervisions_out: Path,
    tokens_out: Path,
    kaldi_out: Path,
    nemo_out: Path,
) -> None:
    recordings = read_recordings(pieces)
    aligned = sum(len(recording.places) for recording in recordings)
    if drop_suspect:
        recordings = without_suspects(recordings)
    write_lhotse(recordings, settings, cuts_out, recordings_out, supervisions_out)
    shutil.copyfile(pieces[0] / "tokens.txt", tokens_out)
    write_kaldi_data(recordings, settings.sample_rate, kaldi_out)
    write_records(nemo_out, _nemo_lines(recordings))
    if piped := sum(recording.first.is_command for recording in recordings):
        log.warning("nemo.jsonl leaves out %d piped recordings: NeMo reads only files.", piped)
    cuts = sum(len(recording.places) for recording in recordings)
    log.info("Wrote %d cuts; dropped %d as suspect.", cuts, aligned - cuts)


def _nemo_lines(recordings: list[Recording]) -> Iterator[dict[str, Any]]:
    for recording in recordings:
        if recording.first.is_command:
            continue
        for piece in recording.pieces():
            line = {
                "audio_filepath": piece.source.path,
                "offset": piece.start_s,
                "duration": piece.duration_s,
                "text": piece.text,
                "id": piece.id,
                "speaker": piece.speaker,
            }
            if piece.source.channel is not None and piece.source.channels > 1:
                line["channel_selector"] = piece.source.channel
            yield line
