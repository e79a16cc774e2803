"""LibriSpeech: SPEAKER/CHAPTER/ folders, each with its audio and one `.trans.txt`."""

from functools import partial
from pathlib import Path

from corpusmill.corpora.files.walk import best_files
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.readers.keyed import read_keyed
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, lost_folders
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES

TRANSCRIPTS_SUFFIX = ".trans.txt"


def read_librispeech(source: Source) -> Listing:
    if not source.corpus.path.is_dir():
        raise UserError(f"{source.corpus.path} is a file, and a `librispeech` corpus is a folder.")
    for folder, names in source.walk():
        yield from lost_folders(folder, names, ())
        yield Part((folder, names), partial(_read_chapter, folder, names, source.corpus.encoding))


def _is_chapter(names: list[str]) -> bool:
    return any(name.lower().endswith(TRANSCRIPTS_SUFFIX) for name in names)


def _read_chapter(folder: str, names: list[str], encoding: str) -> Listing:
    audio, _ = best_files(names, AUDIO_SUFFIXES)  # A WAV made from a FLAC is the same record.
    listed: set[str] = set()
    unlisted = ("missing_transcript", f"no {TRANSCRIPTS_SUFFIX} file in its folder lists it")
    for name in (name for name in names if name.lower().endswith(TRANSCRIPTS_SUFFIX)):
        try:
            transcripts = read_keyed(Path(folder, name), encoding)
        except UserError as error:
            unlisted = ("unreadable_file", str(error))
            continue
        listed.update(transcripts)
        for id, lines in transcripts.items():
            path = f"{folder}/{audio.get(id, f'{id}.flac')}"
            for line in lines:
                speaker, text = id.partition("-")[0], line.value
                yield Entry(id, line.source, speaker, text, path) if isinstance(text, str) else text
    for id in sorted(audio.keys() - listed):
        path = f"{folder}/{audio[id]}"
        yield Entry(id, path, id.partition("-")[0], "", path, fault=unlisted)


READER = Reader(read_librispeech, is_layout=_is_chapter, reads_subfolders=True)
