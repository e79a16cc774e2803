"""LJSpeech's layout, which speech synthesis trainers read: wavs/, and `id|said|text` lines."""

import re
import shutil
from pathlib import Path

from corpusmill.records import Clip
from corpusmill.speech.segments.clips import encoded_clips, warn_if_upsampled
from corpusmill.speech.selection.select import Selection

_RATE = 22050


def write_wavs(
    selection: Selection,
    clips: list[Clip],
    sample_rate: int | None,
    loudness_lufs: float | None,
    pieces: Path,
    output: Path,
    threads: int = 1,
) -> None:
    """Write one shard's clips."""
    output.mkdir()
    chosen = list(selection.read([pieces]))
    warn_if_upsampled(chosen, sample_rate or _RATE)
    encoded = encoded_clips(chosen, clips, sample_rate or _RATE, "WAV", loudness_lufs, threads)
    for piece, wav in encoded:
        (output / f"{piece.prefix}{piece.id}.wav").write_bytes(wav)


def gather_wavs(shards: list[Path], output: Path) -> None:
    """Copies, and not links, since an edited clip must not change the shard's own."""
    output.mkdir()
    for wav in (wav for shard in shards for wav in shard.glob("*.wav")):
        shutil.copyfile(wav, output / wav.name)


def list_wavs(selection: Selection, speakers: bool, pieces: list[Path], output: Path) -> None:
    """Piper reads the second cell as the speaker, and LJSpeech's own readers as the text."""
    with output.open("w", encoding="utf-8") as file:
        for piece in (piece for piece in selection.read(pieces) if piece.split):
            second = piece.speaker if speakers else piece.said
            file.write(f"{piece.prefix}{piece.id}|{_cell(second)}|{_cell(piece.normalized)}\n")


def list_origins(selection: Selection, pieces: list[Path], output: Path) -> None:
    """In a file of its own, since trainers take no fourth column."""
    with output.open("w", encoding="utf-8") as file:
        file.writelines(f"{p.prefix}{p.id}|{p.origin}\n" for p in selection.read(pieces) if p.split)


def _cell(text: str) -> str:
    """Some trainers split a line at `|`, and others use a CSV reader. Both must get this text."""
    text = " ".join(text.replace("|", " ").split())
    if text.startswith('"'):
        text = re.sub(r'(?<!\S)"', "“", text).replace('"', "”")
    return text


list_split_wavs = list_wavs
