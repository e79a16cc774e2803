"""A Kaldi data folder: `wav.scp` and `text`, and perhaps `segments`, `utt2spk` and `utt2split`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.readers import ALLOW_COMMANDS, Reader
from corpusmill.corpora.readers.keyed import Keyed, read_keyed
from corpusmill.corpora.readers.metadata import metadata_of
from corpusmill.corpora.speech.entries import Entry, Listing, Source, in_parts, seconds
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Metadata, Rejection
from corpusmill.workflow.planning import reads

_ARCHIVE_OFFSET = re.compile(r"\.ark:\d+$")
_NAMES = ("wav.scp", "text", "segments", "utt2spk")
_FURTHER = re.compile(r"(utt|spk)2(?!(?:spk|utt|split|dur|num_frames|uniq)$)(\w+)")
_TO_THE_END = -1


def read_kaldi(source: Source) -> Listing:
    path = source.corpus.path
    data = _DataFolder(path if path.is_dir() else path.parent, source)
    ids = dict.fromkeys([*data.texts, *data.utterances])
    yield from in_parts(map(data.lines_of, ids), bool(data.segments), data.entries)
    yield from data.unused_recordings()


def _is_table(path: Path) -> bool:
    return path.name in _NAMES and path.with_name("wav.scp").exists()


class _DataFolder:
    def __init__(self, folder: Path, source: Source) -> None:
        encoding = source.corpus.encoding
        for name in ("wav.scp",) if source.finds_text else ("wav.scp", "text"):
            if not (folder / name).is_file():
                raise UserError(f"{folder} has no `{name}`, which a `kaldi` corpus needs.")

        reads.declare_listing(folder)

        def table(name: str) -> dict[str, list[Keyed]]:
            # A link that leads nowhere is an error: without `segments`, all times would differ.
            return read_keyed(folder / name, encoding) if os.path.lexists(folder / name) else {}

        self.folder = folder
        self.texts, self.recordings = table("text"), table("wav.scp")
        self.segments, self.speakers, self.splits = map(table, ("segments", "utt2spk", "utt2split"))
        lengths = (name for name in ("reco2dur", "utt2dur") if (folder / name).exists())
        self.lengths = next(map(table, lengths), {})
        self.utterances = self.segments or self.recordings
        further = (_FURTHER.fullmatch(p.name) for p in reads.glob(folder, "???2*") if p.is_file())
        self.further = {match.groups(): table(match[0]) for match in further if match}
        """Such as spk2gender and utt2lang."""

    def lines_of(self, id: str) -> tuple[Any, ...]:
        """The id, and every line that its records are made from."""
        own = self.utterances.get(id, ())
        named = [str(line.value).split(None, 1)[0] for line in own if line.value and self.segments]
        audio = [(self.recordings.get(name), self.lengths.get(name)) for name in named or [id]]
        tables = self.texts, self.speakers, self.splits
        return id, *(table.get(id) for table in tables), own, audio, self._metadata(id)

    def _metadata(self, id: str) -> Metadata:
        keys = {"utt": id, "spk": str(self.speakers[id][0].value) if id in self.speakers else id}
        return metadata_of(
            ("language" if name == "lang" else name, line.value)
            for (kind, name), table in sorted(self.further.items())
            for line in table.get(keys[kind], ())[:1]
            if isinstance(line.value, str)
        )

    def entries(self, rows: list[tuple[Any, ...]]) -> Iterator[Entry | Rejection]:
        self.finder = Finder(self.folder)
        for id, *_ in rows:
            # An utterance is one record, however many files list it; listed twice, it is two.
            pairs = zip_longest(self.texts.get(id, []), self.utterances.get(id, []))
            for index, (text, audio) in enumerate(pairs):
                try:
                    if index and not (text and audio):
                        raise RecordError("duplicate_id", "an earlier line has the same id")
                    yield self._entry(id, text, audio)
                except RecordError as error:
                    yield error.rejection(id, (text or audio).source)

    def _entry(self, id: str, text: Keyed | None, audio: Keyed | None) -> Entry:
        if audio is None:
            listing = "segments" if self.segments else "wav.scp"
            raise RecordError("missing_audio", f"{self.folder / listing} does not list it")
        speaker = _value(self.speakers[id][0]) if id in self.speakers else ""
        entry = Entry(id, (text or audio).source, speaker, "", "", audio_source=audio.source)
        if text:
            entry.text = _value(text)
        else:
            entry.fault = "missing_transcript", f"{self.folder / 'text'} does not list it"
        entry.listed_split = _value(self.splits[id][0]) if id in self.splits else ""
        entry.metadata, recording = self._metadata(id), id
        if self.segments:
            recording = _read_segment(audio, entry)
            audio = self._recording(recording)
        self._set_audio(entry, recording, audio)
        return entry

    def unused_recordings(self) -> Listing:
        if not self.segments:
            return
        values = (line.value for lines in self.segments.values() for line in lines)
        used = {value.split()[0] for value in values if isinstance(value, str) and value}
        for id, lines in self.recordings.items():
            if id not in used:
                yield Rejection(id, lines[0].source, "missing_transcript", "it has no segments")

    def _recording(self, id: str) -> Keyed:
        if id not in self.recordings:
            raise RecordError("missing_audio", f"{self.folder / 'wav.scp'} does not list {id}")
        first, *others = self.recordings[id]
        for other in others:
            if other.value != first.value:
                detail = f"{first.source} and {other.source} give different audio for {id}"
                raise RecordError("duplicate_id", detail)
        return first

    def _set_audio(self, entry: Entry, recording: str, line: Keyed) -> None:
        audio = _value(line)
        if audio.endswith("|"):
            entry.audio, entry.command_dir = audio[:-1].rstrip(), self.folder
            entry.speaker = entry.speaker or recording
            with suppress(KeyError, RecordError):  # The length only sizes the job.
                entry.listed_s = seconds(self.lengths[recording][0].value, "length")
        elif not audio:
            raise RecordError("malformed_line", "the line names no audio", line.source)
        elif _ARCHIVE_OFFSET.search(audio):
            detail = f"{audio} lies inside an archive; write it as `wav-copy {audio} - |`"
            raise RecordError("unsupported_audio", detail, line.source)
        else:
            entry.audio = self.finder.find(audio)


def _value(line: Keyed) -> str:
    if isinstance(line.value, Rejection):
        raise RecordError(line.value.reason, line.value.detail, line.source)
    return line.value


def _read_segment(line: Keyed, entry: Entry) -> str:
    """Give the entry its times and its channel, and return the recording's id."""
    try:
        match _value(line).split():
            case [recording, start, end]:
                pass
            case [recording, start, end, channel] if channel.isdecimal():
                entry.channel = int(channel)
            case _:
                raise RecordError("malformed_line", "expected `utterance recording start end`")
        entry.offset_s, end_s = seconds(start, "start"), seconds(end, "end")
    except RecordError as error:
        raise RecordError(error.reason, str(error), line.source) from error
    entry.duration_s = None if end_s == _TO_THE_END else round(end_s - entry.offset_s, 9)
    return recording


READER = Reader(
    read_kaldi, _is_table, is_layout=lambda names: "wav.scp" in names, setting=ALLOW_COMMANDS
)
