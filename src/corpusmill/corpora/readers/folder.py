"""Audio files, each beside a transcript of the same name. The subfolder names the speaker."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from corpusmill.corpora.entries import Entry, Listing, Source, lost_folders
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.transcripts import TRANSCRIPT_SUFFIXES, Content, read_transcripts
from corpusmill.corpora.walk import best_files, is_notice
from corpusmill.errors import UserError
from corpusmill.formats.audio_files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection

_TIMIT_SAMPLES = re.compile(r"\A\d+ \d+ ")  # TIMIT opens a transcript with its sample range.


class _Pair(NamedTuple):
    stem: str
    subfolder: str
    audio: str
    transcript: str
    is_timit: bool


def read_folder(source: Source) -> Listing:
    root = source.corpus.path
    if not root.is_dir():
        raise UserError(f"{root} is a file, and a `folder` corpus is a folder of recordings.")
    pairs = []
    for folder, names in source.walk():
        yield from lost_folders(folder, names, TRANSCRIPT_SUFFIXES)
        for found in _pair_files(folder, folder[len(str(root)) :].lstrip("/"), names):
            if isinstance(found, Rejection):
                yield found
            else:
                pairs.append(found)
    contents = read_transcripts(source, [pair.transcript for pair in pairs])
    for pair in pairs:
        yield from _entries(pair, contents[pair.transcript])


def _has_pairs(names: list[str]) -> bool:
    recordings, _ = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    return bool(recordings.keys() & transcripts.keys())


def _pair_files(folder: str, subfolder: str, names: list[str]) -> Iterator[_Pair | Rejection]:
    recordings, spares = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    is_timit = any(name.endswith((".WRD", ".wrd")) for name in names)
    for stem, name in recordings.items():
        path = f"{folder}/{name}"
        if not path.isascii() and re.search("[\udc80-\udcff]", path):
            yield Rejection(stem, path, "bad_encoding", "the file's name is not UTF-8; rename it")
        elif stem in transcripts:
            written_stem = name.rpartition(".")[0]
            yield _Pair(written_stem, subfolder, path, f"{folder}/{transcripts[stem]}", is_timit)
        else:
            detail = "no .txt, .lab or .TextGrid file has this name"
            yield Rejection(stem, path, "missing_transcript", detail)
    for stem, name in spares:
        yield Rejection(stem, f"{folder}/{name}", "duplicate_id", f"{recordings[stem]} is used")
    for stem, name in transcripts.items():
        if stem not in recordings and not is_notice(name):
            yield Rejection(
                stem, f"{folder}/{name}", "missing_audio", "no audio file has this name"
            )


def _entries(pair: _Pair, content: Content) -> Listing:
    stem, subfolder, audio, transcript, is_timit = pair
    long_id = f"{subfolder}/{stem}" if subfolder else stem
    if isinstance(content, RecordError):
        yield content.rejection(stem, transcript)
    elif isinstance(content, str):
        text = _TIMIT_SAMPLES.sub("", content) if is_timit else content
        yield Entry(stem, transcript, subfolder, text, audio, long_id=long_id)
    elif not content:
        yield Entry(stem, transcript, subfolder, "", audio, long_id=long_id)
    else:
        for speaker, start_s, duration_s, text in content:
            turn = _turn_suffix(speaker, start_s) if len(content) > 1 else ""
            entry = Entry(stem + turn, transcript, speaker or subfolder, text, audio)
            yield replace(entry, offset_s=start_s, duration_s=duration_s, long_id=long_id + turn)


def _turn_suffix(speaker: str, start_s: float) -> str:
    milliseconds = f"{start_s * 1000:08.0f}"
    return f"-{speaker}-{milliseconds}" if speaker else f"-{milliseconds}"


READER = Reader(read_folder, is_layout=_has_pairs, reads_subfolders=True)
