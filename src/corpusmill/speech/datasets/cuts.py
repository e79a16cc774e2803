"""Lhotse cuts: a file of lines for each shard and split, which are then joined."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from pydantic_core import to_json

from corpusmill.config.features import FeatureSettings
from corpusmill.formats.features import (
    FRAME_SHIFT_S,
    FeatureEntry,
    FeatureShard,
    append_matrix,
    name_at_speed,
)
from corpusmill.hashing import stable_int
from corpusmill.records import Clip, Split
from corpusmill.speech.datasets.examples import Example, read_timed_examples
from corpusmill.speech.export.cuts import Manifest, cut_manifest, gzipped
from corpusmill.speech.segments.pieces import JOINER, Piece, TimedWord
from corpusmill.speech.segments.sources import source_of

_FOLDER = "cuts"
"""As the rule names the output, which is written under another name."""
_PARTS = "parts.ark"
_SPLIT_FILE, _UNTRANSCRIBED_FILE = "cuts_{}.jsonl", "{}_cuts.jsonl"


def write_cuts(
    corpus: str,
    clips: list[Clip],
    settings: FeatureSettings,
    speeds: list[float],
    examples: Path,
    features: Path,
    output: Path,
) -> None:
    """Write a cut for each example and, in `train`, for each of `speeds`."""
    shard, clip_of = FeatureShard(features), {clip.id: clip for clip in clips}
    output.mkdir()
    with ExitStack() as stack:
        opened = cache(lambda name: stack.enter_context((output / name).open("wb")))
        for example in read_timed_examples(examples):
            clip, split = clip_of[example.utterance], example.split
            name = _SPLIT_FILE.format(split) if split else _UNTRANSCRIBED_FILE.format(corpus)
            for speed in speeds if split == "train" else [1.0]:
                entry = shard.entries[name_at_speed(clip.id, speed)]
                piece, rows = _piece(example, clip, entry, speed)
                place = f"{shard.archive}:{entry.offset}"
                if example.is_part:  # Kaldi's reader would load the whole recording for each part.
                    offset = append_matrix(opened(_PARTS), piece.id, shard.rows(entry.id, rows))
                    place = f"{examples.with_name(_FOLDER) / _PARTS}:{offset}"
                cut = _cut(replace(piece, features=place), example, clip, corpus, settings, speed)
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


def _piece(example: Example, clip: Clip, entry: FeatureEntry, speed: float) -> tuple[Piece, range]:
    """The example as it is at this speed, and its rows of the features, which are `entry`'s."""
    rows, duration_s = _extent(example, clip, entry, speed)
    start_s = clip.offset_s / speed + rows.start * FRAME_SHIFT_S
    piece = Piece(
        id=name_at_speed(example.id, speed),
        source_id=clip.id,
        utterance=clip.id,
        speaker=example.speaker,
        source=source_of(clip, entry),
        start_s=round(start_s, 8),
        duration_s=round(duration_s, 8),
        fills_file=not clip.offset_s and clip.duration_s is None,
        score=example.score or 0,
        suspect=example.suspect,
        words=[_scaled(word, speed, start_s, start_s + duration_s) for word in example.words],
        features="",
        frames=len(rows),
        token_frames=0,
        token_shift_s=FRAME_SHIFT_S,
    )
    return piece, rows


def _extent(example: Example, clip: Clip, entry: FeatureEntry, speed: float) -> tuple[range, float]:
    """Its rows and its length. A part starts on a frame, and ends on one or with the audio."""
    if not example.is_part:
        return range(entry.frames), entry.duration_s
    start_s = (example.start_s - clip.offset_s) / speed
    end_s = min(start_s + example.duration_s / speed, entry.duration_s)
    rows = entry.rows_between(start_s, end_s)
    if rows.stop < entry.frames:
        end_s = rows.stop * FRAME_SHIFT_S
    return rows, end_s - rows.start * FRAME_SHIFT_S


def _scaled(word: TimedWord, speed: float, start_s: float, end_s: float) -> TimedWord:
    def at(time_s: float) -> float:
        return round(min(max(time_s / speed, start_s), end_s), 6)

    phones = tuple(replace(p, start=at(p.start), end=at(p.end)) for p in word.phones)
    return replace(word, start=at(word.start), end=at(word.end), phones=phones)


def _cut(
    piece: Piece, example: Example, clip: Clip, corpus: str, settings: FeatureSettings, speed: float
) -> Manifest:
    whole = example.id.rpartition(JOINER)[0] if example.is_part else example.id
    recording = whole if piece.fills_file else name_at_speed(clip.digest[:16], clip.speed)
    cut = cut_manifest(piece, name_at_speed(recording, speed), settings, speed)
    if example.split is None:
        return cut | {"supervisions": []}
    [supervision] = cut["supervisions"]
    scored = {} if example.score is None else {"score": example.score}
    supervision |= {"text": example.text, "custom": {"corpus": corpus, **scored}}
    if not piece.words:
        del supervision["alignment"]
    return cut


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
