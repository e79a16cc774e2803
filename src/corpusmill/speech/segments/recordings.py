"""A corpus's pieces, grouped by audio file. One file's speakers may lie in different shards."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from corpusmill.corpora.speech.ids import safe_id
from corpusmill.speech.segments.pieces import JOINER, Piece, PieceShard, Place


@dataclass(frozen=True, slots=True)
class Recording:
    id: str
    """Safe and unique: the id of the utterance that fills the file, or else the file's name."""
    places: list[tuple[PieceShard, Place]]
    """Each with its shard, in order of time."""

    @property
    def first(self) -> Place:
        return self.places[0][1]

    def pieces(self) -> Iterator[Piece]:
        return (shard.piece(place) for shard, place in self.places)


class Names:
    """Hands out names that differ even on a file system that ignores case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))

    def take(self, wanted: str) -> str:
        name = wanted
        while name.casefold() in self._taken:
            name = f"{wanted}{JOINER}{next(self._numbers[wanted.casefold()])}"
        self._taken.add(name.casefold())
        return name


def read_recordings(
    shards: list[Path], audio_root: Path, drop_suspect: bool = False
) -> list[Recording]:
    """Sorted by id, so the order is the same however the corpus was sharded."""
    by_audio: dict[str, list[tuple[PieceShard, Place]]] = defaultdict(list)
    for shard in (PieceShard(folder, audio_root) for folder in shards):
        for place in shard.places():
            by_audio[place.audio].append((shard, place))
    names = Names()
    filled, others = [], []
    for audio in sorted(by_audio):
        places = sorted(by_audio[audio], key=lambda pair: (pair[1].start_s, pair[1].id))
        first = places[0][1]
        if first.fills_file and all(place.utterance == first.utterance for _, place in places):
            names.take(first.utterance)
            filled.append(Recording(first.utterance, places))
        else:
            name = first.utterance if first.is_command else safe_id(Path(audio).stem)
            others.append(Recording(name, places))
    named = [replace(recording, id=names.take(recording.id)) for recording in others]
    recordings = sorted(filled + named, key=lambda recording: recording.id)
    return _without_suspects(recordings) if drop_suspect else recordings


def _without_suspects(recordings: list[Recording]) -> list[Recording]:
    trusted = (Recording(r.id, [p for p in r.places if not p[1].suspect]) for r in recordings)
    return [recording for recording in trusted if recording.places]
