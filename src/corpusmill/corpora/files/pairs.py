"""Pairing a folder's recordings with their transcripts, by name or by a document's links."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from corpusmill.corpora.documents.links import UnpairedAudio
from corpusmill.corpora.documents.reading import (
    DOCUMENT_SUFFIXES,
    ELAN,
    TEXTGRID,
)
from corpusmill.corpora.documents.turns import Reading
from corpusmill.corpora.files.walk import best_files, is_notice
from corpusmill.corpora.speech.entries import Entry, Source
from corpusmill.corpora.speech.transcript_files import (
    UNREAD_SUFFIXES,
    Content,
    preferred_suffixes,
)
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import SKIPPED_FILE, RecordError
from corpusmill.records import Rejection
from corpusmill.wording import first_few

_READ = ".txt, .lab, .TextGrid, .eaf, .srt, .vtt or .cha"


class Pair(NamedTuple):
    stem: str
    subfolder: str
    audio: str
    transcript: str
    is_timit: bool = False


@dataclass
class FolderContents:
    pairs: list[Pair] = field(default_factory=list)
    lone_documents: list[Pair] = field(default_factory=list)
    """With no audio of their name, though they may link to some."""
    lone_audio: dict[str, Entry] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    """ELAN files and subtitles whose recording has another transcript."""


def whole_file(stem: str, source: str, subfolder: str, audio: str) -> Entry:
    """A recording's entry, with no text yet."""
    return Entry(stem, source, subfolder, "", audio, long_id=f"{subfolder}/{stem}".lstrip("/"))


def spare_recordings(
    folder: str, recordings: dict[str, str], spares: Iterable[tuple[str, str]]
) -> Iterator[Rejection]:
    for stem, name in spares:
        yield Rejection(stem, f"{folder}/{name}", "duplicate_id", f"{recordings[stem]} is used")


def pair_files(
    source: Source, folder: str, names: list[str], files: FolderContents
) -> Iterator[Rejection]:
    subfolder = source.subfolder(folder)
    recordings, spares = best_files(names, AUDIO_SUFFIXES)
    transcripts, others = best_files(names, preferred_suffixes(source.corpus))
    unread = best_files(names, UNREAD_SUFFIXES)[0] if recordings.keys() - transcripts.keys() else {}
    is_timit = any(name.endswith((".WRD", ".wrd")) for name in names)
    for stem, name in recordings.items():
        path = f"{folder}/{name}"
        if not path.isascii() and re.search("[\udc80-\udcff]", path):
            yield Rejection(stem, path, "bad_encoding", "the file's name is not UTF-8; rename it")
        elif stem in transcripts:
            transcript = f"{folder}/{transcripts[stem]}"
            files.pairs.append(Pair(name.rpartition(".")[0], subfolder, path, transcript, is_timit))
        else:
            entry = whole_file(stem, path, subfolder, path)
            entry.fault = "missing_transcript", _lacking(unread.get(stem))
            files.lone_audio[path] = entry
    yield from spare_recordings(folder, recordings, spares)
    for stem, name in transcripts.items():
        if stem in recordings or is_notice(name):
            continue
        if name.lower().endswith(DOCUMENT_SUFFIXES):
            files.lone_documents.append(Pair(stem, subfolder, "", f"{folder}/{name}"))
        else:
            yield Rejection(
                stem, f"{folder}/{name}", "missing_audio", "no audio file has this name"
            )
    files.passed_over += [
        f"{name} for {transcripts[stem]}"
        for stem, name in others
        if name.lower().endswith(DOCUMENT_SUFFIXES) and not name.lower().endswith(TEXTGRID)
    ]


def _lacking(unread: str | None) -> str:
    if unread:
        return f"{unread} is in a format that is not read; save or export it as {_READ}"
    return f"no {_READ} file has this name"


def follow_links(files: FolderContents, contents: dict[str, Content]) -> Iterator[Rejection]:
    """Pair each lone document with the recording that it names, unless another has that."""
    if not files.lone_documents:
        return
    recordings, claims = UnpairedAudio(files.lone_audio), defaultdict(list)
    for pair in files.lone_documents:
        content = contents[pair.transcript]
        if isinstance(content, Reading) and (
            found := recordings.of(pair.transcript, content.links)
        ):
            claims[found[0]].append(pair._replace(audio=found[0]))
            for other in filter(None, (files.lone_audio.pop(path, None) for path in found[1:])):
                yield Rejection(other.id, other.source, SKIPPED_FILE, f"{found[0]} is used")
        else:
            yield _without_audio(pair, content)
    taken = {pair.audio: [pair] for pair in files.pairs if pair.audio in claims}
    for audio, pairs in claims.items():
        files.lone_audio.pop(audio, None)
        rivals = taken.get(audio, []) + pairs
        if len(rivals) == 1:
            files.pairs += pairs
            continue
        names = first_few(os.path.basename(pair.transcript) for pair in rivals)  # noqa: PTH119
        detail = f"{names} are all for {audio}; give the one to use its name"
        yield from (Rejection(p.stem, p.transcript, "duplicate_id", detail) for p in pairs)


def _without_audio(pair: Pair, content: Content) -> Rejection:
    if isinstance(content, RecordError) and pair.transcript.lower().endswith(ELAN):
        return content.rejection(pair.stem, pair.transcript)
    detail = "no audio file has this name"
    if isinstance(content, Reading) and content.links:
        detail += f", and its media was not found: {first_few(k.name for k in content.links)}"
    return Rejection(pair.stem, pair.transcript, "missing_audio", detail)
