"""LJSpeech's layout, which speech synthesis trainers read: wavs/, and `id|said|text` lines."""

import shutil
from pathlib import Path

from corpusmill.records import Clip
from corpusmill.speech.export.clips import encoded_clips
from corpusmill.speech.selection.select import Selection

_RATE = 22050


def write_wavs(
    selection: Selection,
    clips: list[Clip],
    sample_rate: int | None,
    pieces: Path,
    output: Path,
    threads: int = 1,
) -> None:
    """Write one shard's clips."""
    output.mkdir()
    chosen = list(selection.read([pieces]))
    for piece, wav in encoded_clips(chosen, clips, sample_rate or _RATE, "WAV", threads):
        (output / f"{piece.prefix}{piece.id}.wav").write_bytes(wav)


def gather_wavs(shards: list[Path], output: Path) -> None:
    """Put every shard's clips in one folder, as hard links, which take no more disk."""
    output.mkdir()
    for wav in (wav for shard in shards for wav in shard.glob("*.wav")):
        try:
            (output / wav.name).hardlink_to(wav)
        except OSError:  # Another disk, or a file system without them.
            shutil.copyfile(wav, output / wav.name)


def list_wavs(selection: Selection, pieces: list[Path], output: Path) -> None:
    """The format has no quoting, so a `|` in a text becomes a space."""
    with output.open("w", encoding="utf-8") as file:
        for piece in (piece for piece in selection.read(pieces) if piece.split):
            texts = (text.replace("|", " ").split() for text in (piece.said, piece.normalized))
            file.write("|".join([piece.prefix + piece.id, *map(" ".join, texts)]) + "\n")


list_split_wavs = list_wavs
