"""Finding a row's audio. A request names a row, and never a file."""

import math
from functools import lru_cache
from pathlib import Path

from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry, Source, records_of
from corpusmill.corpora.speech.utterances import checked_utterance, text_fault
from corpusmill.errors import UserError
from corpusmill.formats.features import FeatureEntry, FeatureShard
from corpusmill.formats.transcripts import GivenUtterance
from corpusmill.report.samples.listening import Track
from corpusmill.review.folder import ResultsFolder
from corpusmill.review.rows import Row, ShardRecords
from corpusmill.workflow.planning.cache import ScanCache


class AudioFinder:
    def __init__(self, folder: ResultsFolder, shards: dict[str, ShardRecords]) -> None:
        self._folder, self._shards, self._cache = folder, shards, ScanCache()
        self._features = lru_cache(8)(_features)
        self._entries = lru_cache(8)(self._read_entries)

    def of(self, row: Row) -> tuple[Track, float, float]:
        """With the row's start and end; or `UserError`, with the reason why it cannot be played."""
        clip = self.given(row).utterance.clip
        if clip.is_command and not self._folder.was_built_here:
            raise UserError(
                "This audio is a command's output, and the folder was built elsewhere. "
                "Build it here, if you trust its commands."
            )
        path = clip.path if clip.is_command else self._folder.located(clip.path)
        shard, _ = self._shards[row.corpus].lines.get(row.utterance, (None, None))
        entry = self._features(shard).get(clip.id) if shard else None
        known = entry.audio if entry and clip.speed == 1 and not clip.cell else None
        channel = entry.channel if entry else clip.channel
        track = Track(path, channel, clip.is_command, clip.speed, clip.cell, known)
        if math.isnan(row.start_s):
            return track, clip.offset_s, clip.offset_s + clip.expected_s
        return track, row.start_s, row.end_s

    def given(self, row: Row) -> GivenUtterance:
        """No output names the audio of a record that the scan rejected, so its corpus is read."""
        if given := self._shards[row.corpus].given(row.utterance):
            return given
        if not row.rejection:
            raise UserError("A build is replacing this utterance. Reload the page when it ends.")
        source, entry = self._entry(row)
        clips, fault = ClipMaker(source, [entry], hash_audio=True), text_fault(entry, source.corpus)
        return GivenUtterance((), checked_utterance(entry, fault, clips, source.corpus))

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
        records = records_of(reader_of(settings.format).read(source))
        return source, {(e.source, n): e for e in records if isinstance(e, Entry) for n in e.names}


def _features(shard: Path) -> dict[str, FeatureEntry]:
    try:
        return FeatureShard(shard / "features").entries
    except FileNotFoundError:  # A build is making them again.
        return {}
