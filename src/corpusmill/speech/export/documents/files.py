"""Which file each recording gets, and what it starts from."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from corpusmill.errors import ChangedInputError
from corpusmill.formats.annotations.baselines import output_stem
from corpusmill.formats.annotations.suggestions import Retyped, overlaid, retyped_in
from corpusmill.formats.annotations.tiers import Tier
from corpusmill.hashing import file_digest
from corpusmill.records import Document
from corpusmill.speech.segments.pieces import Piece
from corpusmill.speech.segments.recordings import Recording, distinct_names, read_recordings


@dataclass(frozen=True)
class Original:
    """What the user has for one recording, in the format that is being written."""

    base: Document | None = None
    """The file to add to: their latest correction, or else their transcript."""
    source: str = ""
    """The digest of that transcript."""
    retyped: tuple[Retyped, ...] = ()
    """The suggestions that they changed in any output."""

    def retyped_with(self, tiers: list[Tier]) -> list[Retyped]:
        """And those among the tiers of the base."""
        return overlaid(retyped_in(tiers), self.retyped)

    def checked_base(self) -> Document | None:
        if self.base and file_digest(self.base.path) != self.base.digest:
            raise ChangedInputError(self.base.path)
        return self.base


Originals = dict[str, Original]
"""By audio file."""


def recordings_to_write(
    audio_root: Path, corpus_path: Path, pieces: list[Path], originals: Originals, for_all: bool
) -> Iterator[tuple[str, list[Piece], Original]]:
    """Each one's name in the folder, without an extension, and its pieces in order of time."""
    recordings = read_recordings(pieces, audio_root)
    for recording, name in zip(recordings, _names(recordings, corpus_path), strict=True):
        original = originals.get(recording.source.path, Original())
        if for_all or original.source:
            yield name, list(recording.pieces()), original


def new_file(folder: Path, name: str) -> Path:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def _names(recordings: list[Recording], corpus_path: Path) -> list[str]:
    """Relative paths that mirror the audio files' own, so that the two trees can be merged."""
    folders = {Path(r.source.path).parent for r in recordings if not r.source.is_command}
    root = corpus_path
    if not all(_normal(folder).is_relative_to(root) for folder in folders):
        root = Path(os.path.commonpath(list(map(_normal, folders))))
    wanted = {}
    for recording in recordings:
        name = Path(recording.id)
        if not recording.source.is_command:
            audio = _normal(Path(recording.source.path)).relative_to(root)
            name = audio.with_name(output_stem(audio.stem))
        wanted[recording.source.path] = str(name)
    return distinct_names(wanted, root)


def _normal(path: Path) -> Path:
    """Without `..`, which could lead a file out of its folder."""
    return Path(os.path.normpath(path))
