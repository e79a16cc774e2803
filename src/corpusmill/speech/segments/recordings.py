"""A corpus's pieces, grouped by audio file. One file's speakers may lie in different shards."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpusmill.corpora.speech.ids import safe_id
from corpusmill.speech.segments.pieces import Piece, PieceShard, Place, marked
from corpusmill.speech.segments.sources import AudioSource


@dataclass(frozen=True, slots=True)
class Recording:
    id: str
    """Safe and unique: the id of the utterance that fills the file, or else the file's name."""
    places: list[tuple[PieceShard, Place]]
    """Each with its shard, in order of time."""

    @property
    def source(self) -> AudioSource:
        return self.places[0][1].source

    def pieces(self) -> Iterator[Piece]:
        return (shard.piece(place) for shard, place in self.places)


def distinct_names(wanted: dict[str, str], root: Path) -> list[str]:
    """For each audio file, a name that differs even on a file system that ignores case.

    None of several namesakes keeps the plain name, so adding one never gives it to another file.
    """
    uses = Counter(name.casefold() for name in wanted.values())
    return [
        name if uses[name.casefold()] == 1 else marked(name, audio.removeprefix(f"{root}/"))
        for audio, name in wanted.items()
    ]


def read_recordings(shards: list[Path], audio_root: Path) -> list[Recording]:
    """Sorted by id, so the order is the same however the corpus was sharded."""
    by_audio: dict[str, list[tuple[PieceShard, Place]]] = defaultdict(list)
    for shard in (PieceShard(folder, audio_root) for folder in shards):
        for place in shard.places():
            by_audio[place.source.path].append((shard, place))
    for places in by_audio.values():
        places.sort(key=lambda pair: (pair[1].start_s, pair[1].utterance, pair[1].offset))
    names = distinct_names({audio: _name(places) for audio, places in by_audio.items()}, audio_root)
    return sorted(map(Recording, names, by_audio.values()), key=lambda one: one.id)


def _name(places: list[tuple[PieceShard, Place]]) -> str:
    first = places[0][1]
    is_filled = first.fills_file and all(place.utterance == first.utterance for _, place in places)
    return (
        first.utterance
        if is_filled or first.source.is_command
        else safe_id(Path(first.source.path).stem)
    )
