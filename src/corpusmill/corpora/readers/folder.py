"""Audio files, each beside a transcript of the same name. The subfolder names the speaker."""

import os
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corpusmill.corpora.documents.choice import Heard
from corpusmill.corpora.documents.entries import document_entries
from corpusmill.corpora.documents.lag import lag_of
from corpusmill.corpora.documents.links import UnpairedAudio, without_language
from corpusmill.corpora.documents.listening import hear_tiers
from corpusmill.corpora.documents.reading import (
    DOCUMENT_SUFFIXES,
    ELAN,
    SUBTITLE_SUFFIXES,
    TEXTGRID,
    TIER_SUFFIXES,
)
from corpusmill.corpora.documents.summary import describe_lags, describe_tiers, refuse_unclear
from corpusmill.corpora.documents.turns import Reading
from corpusmill.corpora.files.walk import best_files, is_notice
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, in_parts, lost_folders
from corpusmill.corpora.speech.transcript_files import (
    TRANSCRIPT_SUFFIXES,
    UNREAD_SUFFIXES,
    Content,
    preferred_suffixes,
    read_transcripts,
)
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import SKIPPED_FILE, RecordError
from corpusmill.records import Rejection
from corpusmill.wording import count, first_few

_TIMIT_SAMPLES = re.compile(r"\A\d+ \d+ ")  # TIMIT opens a transcript with its sample range.
_DOCUMENT = re.compile("|".join(re.escape(f"{suffix}/") for suffix in DOCUMENT_SUFFIXES))
_NAMES_IN_A_GROUP = 4000
_READ = ".txt, .lab, .TextGrid, .eaf, .srt, .vtt or .cha"


class _Pair(NamedTuple):
    stem: str
    subfolder: str
    audio: str
    transcript: str
    is_timit: bool = False


@dataclass
class _FolderContents:
    pairs: list[_Pair] = field(default_factory=list)
    lone_documents: list[_Pair] = field(default_factory=list)
    """With no audio of their name, though they may link to some."""
    lone_audio: dict[str, Entry] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    """ELAN files and subtitles whose recording has another transcript."""


def read_folder(source: Source) -> Listing:
    if not (root := source.corpus.path).is_dir():
        raise UserError(f"{root} is a file, and a `folder` corpus is a folder of recordings.")
    steps = [(folder, _without_book(source, folder, names)) for folder, names in source.walk()]
    if any(_DOCUMENT.search("/".join([*names, ""]).lower()) for _, names in steps):
        yield from _read_folders(source, steps)  # A document may link to any folder's audio.
        return
    source.notes.extend(describe_tiers(source.corpus, []))
    for folder, names in steps:
        for some in _in_groups(names):
            yield Part((folder, "/".join(some)), partial(_read_folders, source, [(folder, some)]))


def _without_book(source: Source, folder: str, names: list[str]) -> list[str]:
    """The book is no transcript, even if a recording has its name."""
    book = source.corpus.book
    is_here = book and book.name in names and Path(folder, book.name).resolve() == book.resolve()
    return [name for name in names if name != book.name] if book and is_here else names


def _in_groups(names: list[str]) -> Iterable[list[str]]:
    """A very large folder is divided by a hash of what stands before a name's first dot."""
    groups, count = defaultdict(list), 2 ** (len(names) // _NAMES_IN_A_GROUP).bit_length()
    for name in names if count > 1 else ():
        stem = unicodedata.normalize("NFC", name.partition(".")[0])
        groups[zlib.crc32(os.fsencode(stem)) % count].append(name)
    return [groups[number] for number in sorted(groups)] or [names]


def _read_folders(source: Source, steps: list[tuple[str, list[str]]]) -> Listing:
    files = _FolderContents()
    for folder, names in steps:
        yield from lost_folders(folder, names, TRANSCRIPT_SUFFIXES)
        yield from _pair_files(source, folder, names, files)
    paths = [pair.transcript for pair in files.pairs + files.lone_documents]
    heard = _heard(source, files)
    documents = read_transcripts(
        source, (p for p in paths if p.lower().endswith(DOCUMENT_SUFFIXES)), heard
    )
    yield from _follow_links(files, documents)
    yield from files.lone_audio.values()
    if documents or files.passed_over:
        _describe(source, files, documents)

    def entries(rows: list[tuple[_Pair, Heard | None]]) -> Iterator[Entry | Rejection]:
        contents = read_transcripts(source, (pair.transcript for pair, _ in rows), heard)
        for pair, _ in rows:
            yield from _entries(source, pair, contents[pair.transcript])

    yield from in_parts(((one, heard.get(one.transcript)) for one in files.pairs), None, entries)


def _heard(source: Source, files: _FolderContents) -> dict[str, Heard]:
    pairs = [] if source.corpus.tiers else files.pairs + files.lone_documents
    audio = {p.transcript: p.audio for p in pairs if p.transcript.lower().endswith(TIER_SUFFIXES)}
    return hear_tiers(source, audio, UnpairedAudio(files.lone_audio)) if audio else {}


def _has_pairs(names: list[str]) -> bool:
    recordings, _ = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    subtitled = map(without_language, best_files(names, SUBTITLE_SUFFIXES)[0])
    return bool(recordings.keys() & {*transcripts, *subtitled})


def _pair_files(
    source: Source, folder: str, names: list[str], files: _FolderContents
) -> Iterator[Rejection]:
    subfolder = folder[len(str(source.corpus.path)) :].lstrip("/")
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
            files.pairs.append(
                _Pair(name.rpartition(".")[0], subfolder, path, transcript, is_timit)
            )
        else:
            entry = Entry(
                stem, path, subfolder, "", path, long_id=f"{subfolder}/{stem}".lstrip("/")
            )
            entry.fault = "missing_transcript", _lacking(unread.get(stem))
            files.lone_audio[path] = entry
    for stem, name in spares:
        yield Rejection(stem, f"{folder}/{name}", "duplicate_id", f"{recordings[stem]} is used")
    for stem, name in transcripts.items():
        if stem in recordings or is_notice(name):
            continue
        if name.lower().endswith(DOCUMENT_SUFFIXES):
            files.lone_documents.append(_Pair(stem, subfolder, "", f"{folder}/{name}"))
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


def _follow_links(files: _FolderContents, contents: dict[str, Content]) -> Iterator[Rejection]:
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


def _without_audio(pair: _Pair, content: Content) -> Rejection:
    if isinstance(content, RecordError) and pair.transcript.lower().endswith(ELAN):
        return content.rejection(pair.stem, pair.transcript)
    detail = "no audio file has this name"
    if isinstance(content, Reading) and content.links:
        detail += f", and its media was not found: {first_few(k.name for k in content.links)}"
    return Rejection(pair.stem, pair.transcript, "missing_audio", detail)


def _describe(source: Source, files: _FolderContents, contents: dict[str, Content]) -> None:
    read = {path: one for path, one in contents.items() if not isinstance(one, str)}
    refuse_unclear({path: one for path, one in read.items() if isinstance(one, RecordError)})
    readings = [one for _, one in sorted(read.items()) if isinstance(one, Reading)]
    source.notes.extend(describe_tiers(source.corpus, readings))
    subtitled = [
        (pair.transcript.rpartition("/")[2], lag_of(pair.audio, one.spans, source.cache))
        for pair in files.pairs
        if pair.transcript.lower().endswith(SUBTITLE_SUFFIXES)
        if isinstance(one := read[pair.transcript], Reading) and one.turns
    ]
    source.notes.extend(describe_lags(subtitled))
    if passed := files.passed_over:
        source.notes.append(f"Passed over {count(len(passed), 'transcript')}: {first_few(passed)}")


def _entries(source: Source, pair: _Pair, content: Content) -> Iterator[Entry | Rejection]:
    stem, subfolder, audio, transcript, is_timit = pair
    long_id = f"{subfolder}/{stem}" if subfolder else stem
    if isinstance(content, str):
        text = _TIMIT_SAMPLES.sub("", content) if is_timit else content
        yield Entry(stem, transcript, subfolder, text, audio, long_id=long_id)
    elif isinstance(content, RecordError) and content.reason == "bad_encoding":
        fault = content.reason, str(content)  # Its audio can still be heard, and retyped.
        yield Entry(stem, transcript, subfolder, "", audio, long_id=long_id, fault=fault)
    elif isinstance(content, RecordError):
        yield content.rejection(stem, transcript)
    else:
        whole = Entry(stem, transcript, subfolder, "", audio, long_id=long_id)
        yield from document_entries(whole, content, source)


READER = Reader(read_folder, is_layout=_has_pairs, reads_subfolders=True)
