"""One reader for each speech format. Each lists every record, as an entry or a rejection."""

from collections.abc import Callable

from corpusmill.config.corpora import SpeechFormat
from corpusmill.corpora.entries import Listing, Source
from corpusmill.corpora.readers.folder import read_folder
from corpusmill.corpora.readers.kaldi import read_kaldi
from corpusmill.corpora.readers.lhotse import read_lhotse
from corpusmill.corpora.readers.librispeech import read_librispeech
from corpusmill.corpora.readers.nemo import read_nemo
from corpusmill.corpora.readers.table import read_common_voice, read_table

READERS: dict[SpeechFormat, Callable[[Source], Listing]] = {
    "folder": read_folder,
    "librispeech": read_librispeech,
    "lhotse": read_lhotse,
    "kaldi": read_kaldi,
    "commonvoice": read_common_voice,
    "nemo": read_nemo,
    "table": read_table,
}
