"""Audio with no transcripts, such as MUSAN's noise and music: every audio file below a folder."""

from corpusmill.corpora.files.pairs import spare_recordings, whole_file
from corpusmill.corpora.files.walk import best_files
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.speech.entries import Listing, Source, lost_folders
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES


def read_audio(source: Source) -> Listing:
    root = source.corpus.path
    if not root.is_dir():
        raise UserError(f"{root} is a file, and an `audio` corpus is a folder of recordings.")
    for folder, names in source.walk():
        yield from lost_folders(folder, names, ())
        recordings, spares = best_files(names, AUDIO_SUFFIXES)
        for stem, name in recordings.items():
            path = f"{folder}/{name}"
            yield whole_file(stem, path, source.subfolder(folder), path)
        yield from spare_recordings(folder, recordings, spares)


# Never detected, because such a folder is more often a corpus whose transcripts are elsewhere.
READER = Reader(read_audio)
