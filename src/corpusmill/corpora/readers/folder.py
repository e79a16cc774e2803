"""Audio files, each beside a transcript of the same name. The subfolder names the speaker."""

import os
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from corpusmill.corpora.documents.choice import Fitting
from corpusmill.corpora.documents.entries import document_entries
from corpusmill.corpora.documents.lag import lag_of
from corpusmill.corpora.documents.links import UnpairedAudio, without_language
from corpusmill.corpora.documents.listening import hear_tiers
from corpusmill.corpora.documents.reading import (
    DOCUMENT_SUFFIXES,
    SUBTITLE_SUFFIXES,
    TIER_SUFFIXES,
)
from corpusmill.corpora.documents.summary import describe_lags, describe_tiers, refuse_unclear
from corpusmill.corpora.documents.turns import Reading
from corpusmill.corpora.files.pairs import (
    FolderContents,
    Pair,
    follow_links,
    pair_files,
    whole_file,
)
from corpusmill.corpora.files.walk import best_files
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, in_parts, lost_folders
from corpusmill.corpora.speech.transcript_files import (
    TRANSCRIPT_SUFFIXES,
    Content,
    read_transcript_files,
)
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.wording import count, first_few

_TIMIT_SAMPLES = re.compile(r"\A\d+ \d+ ")  # TIMIT opens a transcript with its sample range.
_DOCUMENT = re.compile("|".join(re.escape(f"{suffix}/") for suffix in DOCUMENT_SUFFIXES))
_NAMES_IN_A_GROUP = 4000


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
    files = FolderContents()
    for folder, names in steps:
        yield from lost_folders(folder, names, TRANSCRIPT_SUFFIXES)
        yield from pair_files(source, folder, names, files)
    paths = [pair.transcript for pair in files.pairs + files.lone_documents]
    heard = _heard(source, files)
    documents = read_transcript_files(
        source, (p for p in paths if p.lower().endswith(DOCUMENT_SUFFIXES)), heard
    )
    yield from follow_links(files, documents)
    yield from files.lone_audio.values()
    if documents or files.passed_over:
        _describe(source, files, documents)

    def entries(rows: list[tuple[Pair, Fitting | None]]) -> Iterator[Entry | Rejection]:
        contents = read_transcript_files(source, (pair.transcript for pair, _ in rows), heard)
        for pair, _ in rows:
            yield from _entries(source, pair, contents[pair.transcript])

    yield from in_parts(((one, heard.get(one.transcript)) for one in files.pairs), None, entries)


def _heard(source: Source, files: FolderContents) -> dict[str, Fitting]:
    pairs = [] if source.corpus.tiers else files.pairs + files.lone_documents
    audio = {p.transcript: p.audio for p in pairs if p.transcript.lower().endswith(TIER_SUFFIXES)}
    return hear_tiers(source, audio, UnpairedAudio(files.lone_audio)) if audio else {}


def _has_pairs(names: list[str]) -> bool:
    recordings, _ = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    subtitled = map(without_language, best_files(names, SUBTITLE_SUFFIXES)[0])
    return bool(recordings.keys() & {*transcripts, *subtitled})


def _describe(source: Source, files: FolderContents, contents: dict[str, Content]) -> None:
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


def _entries(source: Source, pair: Pair, content: Content) -> Iterator[Entry | Rejection]:
    stem, subfolder, audio, transcript, is_timit = pair
    whole = whole_file(stem, transcript, subfolder, audio)
    if isinstance(content, str):
        whole.text = _TIMIT_SAMPLES.sub("", content) if is_timit else content
        yield whole
    elif isinstance(content, Reading):
        yield from document_entries(whole, content, source)
    elif content.reason == "bad_encoding":  # Its audio can still be heard, and retyped.
        whole.fault = content.reason, str(content)
        yield whole
    else:
        yield content.rejection(stem, transcript)


READER = Reader(read_folder, is_layout=_has_pairs, reads_subfolders=True)
