"""Finding a row's audio. A request names a row, and never a file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry, Source, records_of
from corpusmill.errors import UserError
from corpusmill.formats.decisions import audio_mark
from corpusmill.formats.features import FeatureEntry, FeatureShard
from corpusmill.normalize import written_words
from corpusmill.report.listening import Track
from corpusmill.review.folder import Folder
from corpusmill.review.rows import Row
from corpusmill.workflow.planning.cache import ScanCache


@dataclass(frozen=True)
class Heard:
    """A row as a person hears and reads it."""

    track: Track
    start_s: float
    end_s: float
    text: str
    mark: str


class Sources:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._clips = {corpus: folder.clips(corpus) for corpus in folder.corpora()}
        self._cache = ScanCache()
        self._features = lru_cache(8)(_features)
        self._entries = lru_cache(8)(self._read_entries)

    def mark(self, row: Row) -> str:
        """That of a kept row's audio, without opening anything. Otherwise empty."""
        built = self._clips[row.corpus].get(row.utterance)
        return audio_mark(built.clip) if built else ""

    def heard(self, row: Row) -> Heard:
        """Or `UserError`, with the reason why there is nothing to hear."""
        heard = self._rejected(row) if row.rejection else self._kept(row)
        if heard.track.is_command and not self._folder.was_built_here:
            raise UserError(
                "This audio is a command's output, and the folder was built elsewhere. "
                "Build it here, if you trust its commands."
            )
        return heard

    def _kept(self, row: Row) -> Heard:
        if not (built := self._clips[row.corpus].get(row.utterance)):
            raise UserError("The folder's provenance/ lacks this utterance. Build it again.")
        is_command = built.clip.is_command or built.clip.speed != 1 or bool(built.clip.cell)
        path = row.audio if is_command else self._folder.located(row.audio)
        entry = self._features(built.shard).get(row.utterance)
        channel = entry.channel if entry else built.clip.channel
        track = Track(path, channel, is_command, known=entry.audio if entry else None)
        return Heard(track, row.start_s, row.end_s, row.text, self.mark(row))

    def _rejected(self, row: Row) -> Heard:
        """No output names its audio, so the corpus is asked."""
        source, entry = self._entry(row)
        clip = ClipMaker(source, [entry], hash_audio=True).clip(entry.id, entry)
        track = Track(clip.path, clip.channel, clip.is_command, clip.speed, clip.cell)
        if row.segment:
            return Heard(track, row.start_s, row.end_s, row.text, audio_mark(clip))
        text = " ".join(written_words(entry.text))
        return Heard(track, clip.offset_s, clip.offset_s + clip.expected_s, text, audio_mark(clip))

    def _entry(self, row: Row) -> tuple[Source, Entry]:
        """A folder is first read from the file's own subfolder, which is far quicker."""
        assert row.rejection
        listed_in = row.rejection.source
        file, colon, line = listed_in.rpartition(":")
        if not line.isdecimal():
            file, colon, line = listed_in, "", ""
        file = self._folder.located(file)
        is_folder = self._folder.settings(row.corpus).format == "folder"
        name = row.source_id.rpartition("/")[2] if is_folder else row.source_id
        for subfolder in [Path(file).parent] * is_folder + [None]:
            source, entries = self._entries(row.corpus, subfolder)
            if entry := entries.get((file + colon + line, name)):
                return source, entry
            if row.status == "missing_audio":
                break
        raise UserError("There is no audio to play.")

    def _read_entries(
        self, corpus: str, subfolder: Path | None
    ) -> tuple[Source, dict[tuple[str, str], Entry]]:
        settings = self._folder.settings(corpus)
        if subfolder and subfolder.is_relative_to(settings.path):
            settings = settings.model_copy(update={"path": subfolder})
        source = Source(settings, self._cache, self._folder.path)
        found = (
            r for r in records_of(reader_of(settings.format).read(source)) if isinstance(r, Entry)
        )
        return source, {(e.source, name): e for e in found for name in e.names}


def _features(shard: Path) -> dict[str, FeatureEntry]:
    try:
        return FeatureShard(shard / "features").entries
    except FileNotFoundError:  # A build is making them again.
        return {}
