"""A Kaldi data folder that passes Kaldi's validation as it is."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import regex

from corpusmill.config.datasets import NormalizeSettings
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.records import Split
from corpusmill.speech.export.said import trained_text
from corpusmill.speech.segments.pieces import JOINER, PieceShard, Place
from corpusmill.speech.segments.recordings import Recording, read_recordings
from corpusmill.speech.segments.sources import Source, kaldi_wav

# validate_data_dir.sh refuses these, and finds the symbols with `grep -w`, even inside punctuation.
_RESERVED = regex.compile(r"(?<!\w)(</?s>|#0)(?!\w)", regex.ASCII)
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cn}]")


@dataclass(slots=True)
class _Entry:
    key: str
    speaker: str
    recording: str
    shard: PieceShard
    place: Place


def export_kaldi(
    audio_root: Path,
    drop_suspect: bool,
    sample_rate: int,
    pieces: list[Path],
    output: Path,
    held_out: Mapping[str, Split] = {},
    cleaning: NormalizeSettings | None = None,
) -> None:
    entries = _sorted_entries(read_recordings(pieces, audio_root, drop_suspect))
    has_segments = not all(entry.place.is_whole_file for entry in entries)
    names = ["text", "utt2spk", "utt2dur", "utt2num_frames", "feats.scp"]
    names += ["segments"] * has_segments + ["utt2split"] * bool(held_out)
    sources: dict[str, Source] = {}
    output.mkdir()
    with ExitStack() as stack:
        files = {n: stack.enter_context((output / n).open("w", encoding="utf-8")) for n in names}
        for entry in entries:
            piece = entry.shard.piece(entry.place)
            sources[entry.recording if has_segments else entry.key] = piece.source
            values = {
                "text": _for_kaldi(trained_text(piece, cleaning)),
                "utt2spk": entry.speaker,
                "utt2split": held_out.get(piece.utterance, "train"),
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
    _write_table(output / "wav.scp", ((k, kaldi_wav(source, sample_rate)) for k, source in audio))
    _write_table(output / "reco2dur", ((k, f"{source.duration_s:.5f}") for k, source in audio))
    (output / "frame_shift").write_text(f"{FRAME_SHIFT_S}\n")


def _for_kaldi(text: str) -> str:
    """An underscore makes a reserved symbol an ordinary word, and keeps the count of words."""
    return _RESERVED.sub(r"\1_", _UNPRINTABLE.sub("_", text))


def _sorted_entries(recordings: list[Recording]) -> list[_Entry]:
    """Kaldi needs sorting by key to sort by speaker too. If ids don't, the speaker leads them."""
    entries = []
    for recording in recordings:
        channels = {place.channel for _, place in recording.places}
        for shard, place in recording.places:
            # A Kaldi recording has one channel.
            side = f"{JOINER}c{place.channel}" if place.channel is not None else ""
            name = recording.id + (side if len(channels) > 1 else "")
            entries.append(_Entry(place.id, safe_id(place.speaker), name, shard, place))
    entries.sort(key=lambda entry: entry.key)
    if any(a.speaker > b.speaker for a, b in pairwise(entries)):
        for entry in entries:
            entry.key = f"{entry.speaker}{JOINER}{entry.key}"
        entries.sort(key=lambda entry: entry.key)
    return entries


def _write_table(path: Path, rows: Iterable[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{key} {value}\n" for key, value in rows)
