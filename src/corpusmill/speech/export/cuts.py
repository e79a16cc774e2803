"""Lhotse manifests, written as plain JSON because importing Lhotse takes longer than the export.

Features and token alignments stay where the shards hold them; the cuts point there.
"""

import gzip
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.export.columns import as_columns
from corpusmill.speech.segments.pieces import Piece
from corpusmill.speech.segments.recordings import read_recordings
from corpusmill.speech.segments.sources import AudioSource, lhotse_source
from corpusmill.speech.selection.select import Selection

Manifest = dict[str, Any]


def export_lhotse(
    selection: Selection,
    audio_root: Path,
    settings: FeatureSettings,
    pieces: list[Path],
    cuts_out: Path,
    recordings_out: Path,
    supervisions_out: Path,
    tokens_out: Path,
) -> None:
    shutil.copyfile(pieces[0] / "tokens.txt", tokens_out)
    with (
        gzipped(cuts_out) as cut_file,
        gzipped(recordings_out) as recording_file,
        gzipped(supervisions_out) as supervision_file,
    ):
        for recording in read_recordings(pieces, audio_root):
            cut = None
            for shard, place in recording.places:
                if not (piece := selection.keep(shard.piece(place))):
                    continue
                own = {"source_id": piece.source_id, "suspect": piece.suspect, "split": piece.split}
                cut = cut_manifest(piece, recording.id, settings, own)
                tokens = _token_alignment(piece, shard.folder / "token_alignment.h5")
                cut_file.write(to_json(cut | {"custom": {"token_alignment": tokens}}) + b"\n")
                supervision = cut["supervisions"][0] | {"start": piece.start_s}
                supervision_file.write(to_json(supervision) + b"\n")
            if cut:
                recording_file.write(to_json(cut["recording"]) + b"\n")


@contextmanager
def gzipped(path: Path) -> Iterator[gzip.GzipFile]:
    """Without the time and the file name, which would make every build's bytes differ."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
        yield packed


def cut_manifest(
    piece: Piece, recording: str, settings: FeatureSettings, custom: Manifest, speed: float = 1
) -> Manifest:
    """With a `speed`, the piece's times are those of its source played that much faster."""
    channel = _channel(piece.source)
    return {
        "id": piece.id,
        "start": piece.start_s,
        "duration": piece.duration_s,
        "channel": channel,
        "supervisions": [supervision_manifest(piece, recording, custom)] if piece.split else [],
        "features": _features(piece, recording, settings),
        "recording": _recording(piece.source, recording, settings.sample_rate, speed),
        "type": "MultiCut" if isinstance(channel, list) else "MonoCut",
    }


def _channel(source: AudioSource) -> int | list[int]:
    """Lhotse has no name for a mix, so a cut whose features are of one keeps every channel."""
    if source.channel is None and source.channels > 1:
        return list(range(source.channels))
    return source.channel or 0


def supervision_manifest(piece: Piece, recording: str, custom: Manifest) -> Manifest:
    """Lhotse times a supervision from its cut, but its alignment from the recording."""
    words = [[w.word, w.start, round(w.end - w.start, 6), w.score] for w in piece.words]
    phones = [
        [phone.phone, phone.start, round(phone.end - phone.start, 6), None]
        for word in piece.words
        for phone in word.phones
    ]
    alignment = {"word": words} | ({"phone": phones} if phones else {})
    return {
        "id": piece.id,
        "recording_id": recording,
        "start": 0.0,
        "duration": piece.duration_s,
        "channel": _channel(piece.source),
        "text": piece.normalized,
        "speaker": piece.speaker,
        **_gender_and_language(piece),
        "custom": custom
        | piece.provenance
        | as_columns(piece.metadata)
        | {k: v for k, v in piece.measures.items() if k != "duration_s"},
    } | ({"alignment": alignment} if words else {})


def _gender_and_language(piece: Piece) -> Manifest:
    """Lhotse has fields of its own for these, which corpora name in several ways."""
    fields = {name.lower(): str(value) for name, value in piece.metadata.items()}
    languages = (*map(fields.get, ("language", "lang", "locale")), piece.language)
    found = {
        "gender": fields.get("gender", fields.get("sex")),
        "language": next(filter(None, languages), None),
    }
    return {name: value for name, value in found.items() if value}


def _features(piece: Piece, recording: str, settings: FeatureSettings) -> Manifest:
    return {
        "type": "kaldi-fbank",
        "num_frames": piece.frames,
        "num_features": settings.num_mel_bins,
        "frame_shift": FRAME_SHIFT_S,
        "sampling_rate": settings.sample_rate,
        "start": piece.start_s,
        "duration": piece.duration_s,
        "storage_type": "kaldiio",
        "storage_path": piece.features,
        "storage_key": piece.id,
        "recording_id": recording,
        "channels": _channel(piece.source),
    }


def _recording(source: AudioSource, name: str, sample_rate: int, speed: float) -> Manifest:
    """At the features' rate, since a cut has only one."""
    samples = int(int(source.duration_s * sample_rate + 0.5) / speed + 0.5)
    recording: Manifest = {
        "id": name,
        "sources": [lhotse_source(source)],
        "sampling_rate": sample_rate,
        "num_samples": samples,
        "duration": samples / sample_rate,
        "channel_ids": list(range(source.channels)),
    }
    if source.sample_rate != sample_rate:
        rates = {
            "source_sampling_rate": source.sample_rate,
            "target_sampling_rate": sample_rate,
        }
        recording["transforms"] = [{"name": "Resample", "kwargs": rates}]
    if speed != 1:
        recording.setdefault("transforms", []).append(
            {"name": "Speed", "kwargs": {"factor": speed}}
        )
    return recording


def _token_alignment(piece: Piece, tokens: Path) -> Manifest:
    return {
        "array": {
            "storage_type": "numpy_hdf5",
            "storage_path": str(tokens),
            "storage_key": piece.id,
            "shape": [piece.token_frames],
        },
        "temporal_dim": 0,
        "frame_shift": piece.token_shift_s,
        "start": piece.start_s,
    }
