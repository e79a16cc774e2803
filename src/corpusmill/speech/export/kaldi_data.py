"""A Kaldi data folder that passes Kaldi's validation as it is."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

import regex

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.segments.pieces import JOINER, Piece
from corpusmill.speech.segments.recordings import Recording, read_recordings
from corpusmill.speech.segments.sources import AudioSource, kaldi_wav
from corpusmill.speech.selection.select import Selection

# validate_data_dir.sh refuses these, and finds the symbols with `grep -w`, even inside punctuation.
_RESERVED = regex.compile(r"(?<!\w)(</?s>|#0)(?!\w)", regex.ASCII)
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cn}]")


@dataclass(slots=True)
class _Entry:
    key: str
    speaker: str
    recording: str
    piece: Piece
    """Without its words, which would fill the memory."""


def export_kaldi(
    selection: Selection,
    audio_root: Path,
    settings: FeatureSettings,
    pieces: list[Path],
    output: Path,
) -> None:
    entries = _sorted_entries(read_recordings(pieces, audio_root), selection)
    has_segments = any(e.piece.is_segment or not e.piece.fills_file for e in entries)
    names = ["text", "utt2spk", "utt2dur", "utt2num_frames", "feats.scp"]
    names += ["segments"] * has_segments + ["utt2split"] * any(
        e.piece.split != "train" for e in entries
    )
    names += ["utt2origin"] * any(e.piece.origin != "given" for e in entries)
    sources: dict[str, AudioSource] = {}
    output.mkdir()
    with ExitStack() as stack:
        files = {n: stack.enter_context((output / n).open("w", encoding="utf-8")) for n in names}
        for entry in entries:
            piece = entry.piece
            sources[entry.recording if has_segments else entry.key] = piece.source
            values = {
                "text": _for_kaldi(piece.normalized),
                "utt2spk": entry.speaker,
                "utt2split": piece.split,
                "utt2origin": piece.origin,
                "utt2dur": f"{piece.duration_s:.5f}",
                "utt2num_frames": piece.frames,
                "feats.scp": piece.features,
                "segments": f"{entry.recording} {piece.start_s:.5f} {piece.end_s:.5f}",
            }
            for name, file in files.items():
                file.write(f"{entry.key} {values[name]}\n")
    speakers = groupby(entries, lambda entry: entry.speaker)
    _write_table(output / "spk2utt", ((s, " ".join(e.key for e in own)) for s, own in speakers))
    audio = sorted(sources.items())
    _write_table(
        output / "wav.scp", ((k, kaldi_wav(source, settings.sample_rate)) for k, source in audio)
    )
    _write_table(output / "reco2dur", ((k, f"{source.duration_s:.5f}") for k, source in audio))
    (output / "frame_shift").write_text(f"{FRAME_SHIFT_S}\n")


def _for_kaldi(text: str) -> str:
    """An underscore makes a reserved symbol an ordinary word, and keeps the count of words."""
    return _RESERVED.sub(r"\1_", _UNPRINTABLE.sub("_", text))


def _sorted_entries(recordings: list[Recording], selection: Selection) -> list[_Entry]:
    """Kaldi needs sorting by key to sort by speaker too. If ids don't, the speaker leads them."""
    entries = []
    for recording in recordings:
        channels = {place.source.channel for _, place in recording.places}
        for piece in filter(None, map(selection.keep, recording.pieces())):
            channel = piece.source.channel  # A Kaldi recording has only one.
            name = recording.id + f"{JOINER}c{channel}" * (
                channel is not None and len(channels) > 1
            )
            light = replace(piece, words=[], events=(), measures={}, metadata={}, said="")
            entries.append(_Entry(piece.id, safe_id(piece.speaker), name, light))
    entries.sort(key=lambda entry: entry.key)
    if any(a.speaker > b.speaker for a, b in pairwise(entries)):
        for entry in entries:
            entry.key = f"{entry.speaker}{JOINER}{entry.key}"
        entries.sort(key=lambda entry: entry.key)
    return entries


def _write_table(path: Path, rows: Iterable[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{key} {value}\n" for key, value in rows)
