"""Audio files, each beside a transcript of the same name. The subfolder names the speaker."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from corpusmill.corpora.documents.channels import own_channels
from corpusmill.corpora.documents.links import Recordings
from corpusmill.corpora.documents.reading import DOCUMENT_SUFFIXES, ELAN, TEXTGRID
from corpusmill.corpora.documents.summary import describe_tiers, refuse_unclear
from corpusmill.corpora.documents.turns import Document, Reading, Turn
from corpusmill.corpora.files.walk import best_files, is_notice
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.speech.entries import Entry, Listing, Source, lost_folders
from corpusmill.corpora.speech.transcript_files import (
    TRANSCRIPT_SUFFIXES,
    UNREAD_SUFFIXES,
    Content,
    preferred_suffixes,
    read_transcripts,
)
from corpusmill.errors import UserError
from corpusmill.formats.annotations.elan.media import origin_of
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import SKIPPED_FILE, RecordError
from corpusmill.records import Rejection
from corpusmill.wording import count, first_few

_TIMIT_SAMPLES = re.compile(r"\A\d+ \d+ ")  # TIMIT opens a transcript with its sample range.
_READ = ".txt, .lab, .TextGrid, .eaf, .srt or .vtt"


class _Pair(NamedTuple):
    stem: str
    subfolder: str
    audio: str
    transcript: str
    is_timit: bool = False


@dataclass
class _Files:
    pairs: list[_Pair] = field(default_factory=list)
    lone_documents: list[_Pair] = field(default_factory=list)
    """With no audio of their name, though they may link to some."""
    lone_audio: dict[str, Rejection] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    """ELAN files and subtitles whose recording has another transcript."""


def read_folder(source: Source) -> Listing:
    root, files = source.corpus.path, _Files()
    if not root.is_dir():
        raise UserError(f"{root} is a file, and a `folder` corpus is a folder of recordings.")
    for folder, names in source.walk():
        yield from lost_folders(folder, names, TRANSCRIPT_SUFFIXES)
        yield from _pair_files(source, folder, names, files)
    contents = read_transcripts(source, [p.transcript for p in files.pairs + files.lone_documents])
    yield from _follow_links(files, contents)
    yield from files.lone_audio.values()
    _describe(source, files, contents)
    for pair in files.pairs:
        yield from _entries(source, pair, contents[pair.transcript])


def _has_pairs(names: list[str]) -> bool:
    recordings, _ = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    return bool(recordings.keys() & transcripts.keys())


def _pair_files(
    source: Source, folder: str, names: list[str], files: _Files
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
            detail = _lacking(unread.get(stem))
            files.lone_audio[path] = Rejection(stem, path, "missing_transcript", detail)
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


def _follow_links(files: _Files, contents: dict[str, Content]) -> Iterator[Rejection]:
    """Pair each lone document with the recording that it names, unless another has that."""
    if not files.lone_documents:
        return
    recordings, claims = Recordings(files.lone_audio), defaultdict(list)
    for pair in files.lone_documents:
        content = contents[pair.transcript]
        if isinstance(content, Reading) and (found := recordings.of(pair.transcript, content)):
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


def _describe(source: Source, files: _Files, contents: dict[str, Content]) -> None:
    read = {path: one for path, one in contents.items() if not isinstance(one, str)}
    refuse_unclear({path: one for path, one in read.items() if isinstance(one, RecordError)})
    readings = [one for _, one in sorted(read.items()) if isinstance(one, Reading)]
    source.notes.extend(describe_tiers(source.corpus, readings))
    if passed := files.passed_over:
        source.notes.append(f"Passed over {count(len(passed), 'transcript')}: {first_few(passed)}")


def _entries(source: Source, pair: _Pair, content: Content) -> Listing:
    stem, subfolder, audio, transcript, is_timit = pair
    long_id = f"{subfolder}/{stem}" if subfolder else stem
    if isinstance(content, str):
        text = _TIMIT_SAMPLES.sub("", content) if is_timit else content
        yield Entry(stem, transcript, subfolder, text, audio, long_id=long_id)
    elif isinstance(content, RecordError):
        yield content.rejection(stem, transcript)
    elif not content.turns:
        yield Entry(stem, transcript, subfolder, "", audio, long_id=long_id)
    else:
        source.documents[audio] = Document(transcript, content.digest, source.corpus.encoding)
        entries = [_entry(pair, long_id, turn, content) for turn in content.turns]
        if source.corpus.channel == "mix":
            channels = own_channels(entries, source.cache)
            for entry in entries:
                entry.channel = channels.get(entry.speaker)
        yield from entries


def _entry(pair: _Pair, long_id: str, turn: Turn, reading: Reading) -> Entry:
    suffix = f"-{turn.speaker}" * bool(turn.speaker) + f"-{turn.start_s * 1000:08.0f}"
    suffix *= len(reading.turns) > 1
    speaker = turn.speaker or pair.subfolder
    entry = Entry(pair.stem + suffix, pair.transcript, speaker, turn.text, pair.audio)
    entry.long_id, entry.margin_s, entry.voices = long_id + suffix, turn.margin_s, turn.voices
    if turn.end_s is not None:
        entry.offset_s = round(turn.start_s + origin_of(pair.audio, reading.links), 9)
        entry.duration_s = round(turn.end_s - turn.start_s, 9)
    return entry


READER = Reader(read_folder, is_layout=_has_pairs, reads_subfolders=True)
