"""One module for each speech format, whose `READER` recognises the format and lists its records.

To add a format, write its module and name it in `config.corpora.SPEECH_FORMATS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from corpusmill.config.corpora import SPEECH_FORMATS
from corpusmill.corpora.speech.entries import Listing, Source

ALLOW_COMMANDS = "allow_commands: false  # true runs the corpus's shell commands, if you trust it"
COLUMNS = "columns: {}  # for unusual names, such as {audio: Recording, text: Said}"


@dataclass(frozen=True)
class Reader:
    read: Callable[[Source], Listing]
    """Lists every record, as an entry or a rejection."""
    is_manifest: Callable[[Path], bool] = lambda path: False
    """Whether a file lists a corpus in this format. It may raise `UserError` for no."""
    suffixes: tuple[str, ...] = ()
    """Those of the files in a folder that are worth asking `is_manifest` about."""
    is_layout: Callable[[list[str]], bool] = lambda names: False
    """Whether the names of a folder's files show this format. That outweighs any manifest."""
    reads_subfolders: bool = False
    """Whether `read` also finds a corpus that lies below the folder it is given."""
    setting: str = ""
    """A line for the config that `corpusmill init` writes."""


def reader_of(format: str) -> Reader:
    return import_module(SPEECH_FORMATS[format]).READER
