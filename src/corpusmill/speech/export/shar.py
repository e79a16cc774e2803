"""Lhotse Shar: for each shard and split, cuts and a tar file of their audio, read in order."""

import io
import tarfile
from dataclasses import replace
from pathlib import Path

import soundfile
from pydantic_core import to_json

from corpusmill.records import Clip
from corpusmill.speech.export.cuts import Manifest, gzipped, supervision_manifest
from corpusmill.speech.segments.clips import encoded_clips
from corpusmill.speech.segments.pieces import Piece, retimed
from corpusmill.speech.selection.select import Selection


def write_shar(
    selection: Selection,
    corpus: str,
    clips: list[Clip],
    sample_rate: int | None,
    loudness_lufs: float | None,
    pieces: Path,
    cuts_out: Path,
    recording_out: Path,
    threads: int = 1,
) -> None:
    """Lhotse's own writer numbers its files, so one more clip would rewrite all that follow."""
    chosen = list(selection.read([pieces]))
    encoded = encoded_clips(chosen, clips, sample_rate, "FLAC", loudness_lufs, threads)
    with gzipped(cuts_out) as cuts, tarfile.open(recording_out, "w") as tar:
        for piece, flac in encoded:
            cut = _cut(piece, flac, corpus)
            cuts.write(to_json(cut) + b"\n")
            for suffix, content in (("flac", flac), ("json", to_json(cut["recording"]) + b"\n")):
                member = tarfile.TarInfo(f"{cut['id']}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


def _cut(piece: Piece, flac: bytes, corpus: str) -> Manifest:
    """Its recording is the clip alone, so its words are timed from the clip's start."""
    info, id = soundfile.info(io.BytesIO(flac)), piece.prefix + piece.id
    duration_s = info.frames / info.samplerate
    words = retimed(piece.words, lambda time_s: time_s - piece.start_s, 0, duration_s)
    mono = replace(piece.source, channel=0)
    alone = replace(piece, id=id, duration_s=duration_s, words=words, source=mono)
    return {
        "id": id,
        "start": 0.0,
        "duration": duration_s,
        "channel": 0,
        "supervisions": [supervision_manifest(alone, id, {"corpus": corpus})],
        "recording": {
            "id": id,
            "sources": [{"type": "shar", "channels": [0], "source": ""}],
            "sampling_rate": info.samplerate,
            "num_samples": info.frames,
            "duration": duration_s,
            "channel_ids": [0],
        },
        "type": "MonoCut",
    }
