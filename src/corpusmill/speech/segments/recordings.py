"""A corpus's pieces, grouped by audio file. One file's speakers may lie in different shards."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpusmill.corpora.speech.ids import safe_id
from corpusmill.speech.segments.pieces import Piece, PieceShard, Place, marked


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


def distinct_names(wanted: dict[str, str], root: Path) -> list[str]:
    """For each audio file, a name that differs even on a file system that ignores case.

    None of several namesakes keeps the plain name, so adding one never gives it to another file.
    """
    uses = Counter(name.casefold() for name in wanted.values())
    return [
        name if uses[name.casefold()] == 1 else marked(name, audio.removeprefix(f"{root}/"))
        for audio, name in wanted.items()
    ]


def read_recordings(
    shards: list[Path], audio_root: Path, drop_suspect: bool = False
) -> list[Recording]:
    """Sorted by id, so the order is the same however the corpus was sharded."""
    by_audio: dict[str, list[tuple[PieceShard, Place]]] = defaultdict(list)
    for shard in (PieceShard(folder, audio_root) for folder in shards):
        for place in shard.places():
            by_audio[place.audio].append((shard, place))
    for places in by_audio.values():
        places.sort(key=lambda pair: (pair[1].start_s, pair[1].utterance, pair[1].offset))
    names = distinct_names({audio: _name(places) for audio, places in by_audio.items()}, audio_root)
    recordings = sorted(map(Recording, names, by_audio.values()), key=lambda one: one.id)
    return _without_suspects(recordings) if drop_suspect else recordings


def _without_suspects(recordings: list[Recording]) -> list[Recording]:
    trusted = (Recording(r.id, [p for p in r.places if not p[1].suspect]) for r in recordings)
    return [recording for recording in trusted if recording.places]


def _name(places: list[tuple[PieceShard, Place]]) -> str:
    first = places[0][1]
    is_filled = first.fills_file and all(place.utterance == first.utterance for _, place in places)
    return first.utterance if is_filled or first.is_command else safe_id(Path(first.audio).stem)
