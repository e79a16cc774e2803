"""Lhotse cuts: a file of lines for each shard and split, which are then joined."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from pydantic_core import to_json

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.features import (
    FRAME_SHIFT_S,
    FeatureEntry,
    FeatureShard,
    append_matrix,
    name_at_speed,
)
from corpusmill.hashing import stable_int
from corpusmill.records import Clip, Split
from corpusmill.speech.export.cuts import cut_manifest, gzipped
from corpusmill.speech.segments.pieces import Piece, retimed
from corpusmill.speech.selection.select import Selection

_FOLDER = "cuts"
"""As the rule names the output, which is written under another name."""
_PARTS = "parts.ark"
_SPLIT_FILE, _UNTRANSCRIBED_FILE = "cuts_{}.jsonl", "{}_cuts.jsonl"


def write_cuts(
    selection: Selection,
    audio_root: Path,
    corpus: str,
    clips: list[Clip],
    settings: FeatureSettings,
    speeds: list[float],
    pieces: Path,
    features: Path,
    output: Path,
) -> None:
    """Write a cut for each piece and, in `train`, for each of `speeds`."""
    shard, clip_of = FeatureShard(features), {clip.id: clip for clip in clips}
    output.mkdir()
    with ExitStack() as stack:
        opened = cache(lambda name: stack.enter_context((output / name).open("wb")))
        for plain in selection.read([pieces], audio_root):
            clip, split = clip_of[plain.utterance], plain.split
            name = _SPLIT_FILE.format(split) if split else _UNTRANSCRIBED_FILE.format(corpus)
            shared = name_at_speed(clip.digest[:16], clip.speed)
            recording = plain.prefix + clip.id if plain.fills_file else shared
            for speed in speeds if split == "train" else [1.0]:
                entry = shard.entries[name_at_speed(clip.id, speed)]
                piece, place = (
                    _at_speed(plain, clip, entry, speed),
                    f"{shard.archive}:{entry.offset}",
                )
                if plain.is_segment:  # Kaldi's reader would load the whole recording for each.
                    at = append_matrix(opened(_PARTS), piece.id, shard.rows(entry.id, piece.rows))
                    place = f"{pieces.with_name(_FOLDER) / _PARTS}:{at}"
                piece, heard = replace(piece, features=place), name_at_speed(recording, speed)
                cut = cut_manifest(piece, heard, settings, {"corpus": corpus}, speed)
                opened(name).write(to_json(cut) + b"\n")


def join_cuts(
    splits: list[Split], untranscribed: list[str], seed: int, shards: list[Path], output: Path
) -> None:
    """`train` is put in random order, because Lhotse's samplers shuffle only nearby cuts."""
    output.mkdir()
    for name in [*map(_SPLIT_FILE.format, splits), *map(_UNTRANSCRIBED_FILE.format, untranscribed)]:
        files = [file for shard in shards if (file := shard / name).exists()]
        is_train = name == _SPLIT_FILE.format("train")
        with gzipped(output / f"{name}.gz") as joined:
            joined.writelines(_shuffled(files, seed) if is_train else chain(*map(_lines, files)))


def _at_speed(piece: Piece, clip: Clip, entry: FeatureEntry, speed: float) -> Piece:
    """With the rows of `entry`, which has its utterance's features at that speed."""
    rows, duration_s = range(entry.frames), entry.duration_s
    if piece.is_segment and speed == 1:
        rows, duration_s = piece.rows, piece.duration_s
    elif piece.is_segment:
        rows, duration_s = entry.extent(
            *((t - clip.offset_s) / speed for t in (piece.start_s, piece.end_s))
        )
    start_s = clip.offset_s / speed + rows.start * FRAME_SHIFT_S
    return replace(
        piece,
        id=name_at_speed(piece.prefix + piece.id, speed),
        start_s=round(start_s, 8),
        duration_s=round(duration_s, 8),
        words=retimed(piece.words, lambda time_s: time_s / speed, start_s, start_s + duration_s),
        first_frame=rows.start,
        frames=len(rows),
    )


def _lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        yield from lines


def _shuffled(files: list[Path], seed: int) -> Iterator[bytes]:
    """By a hash of each cut's id, which opens its line. Three numbers for each are in memory."""
    import numpy as np  # Imported late, because `write_cuts` starts once for every shard.

    table = array("Q")
    for number, file in enumerate(files):
        offset = 0
        for line in _lines(file):
            table.extend((stable_int(seed, line[: line.index(b",")]), number, offset))
            offset += len(line)
    rows = np.frombuffer(table, np.uint64).reshape(-1, 3)
    for row in rows[:, 0].argsort(kind="stable"):
        _, number, offset = rows[row].tolist()
        with files[number].open("rb") as lines:  # There may be too many to hold open.
            lines.seek(offset)
            yield lines.readline()
