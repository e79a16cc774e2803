"""Telling a corpus's format from its files."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from corpusmill.config.corpora import SPEECH_FORMATS, SpeechFormat, TextFormat
from corpusmill.corpora.files.lines import content_suffix
from corpusmill.corpora.files.walk import is_notice, walk
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.text.files import is_data_file, is_web_page, sniff_text
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES

_FILES_TO_SNIFF = 20
_FOLDERS_TO_SNIFF = 200


def detect_format(path: Path) -> SpeechFormat | None:
    """The format of the speech corpus at `path`, if it is one."""
    if not path.is_dir():
        return _manifest_format(path)
    readers = {format: reader_of(format) for format in SPEECH_FORMATS}
    suffixes = {suffix for reader in readers.values() for suffix in reader.suffixes}
    listed = None
    for folder, names in islice(walk(path), _FOLDERS_TO_SNIFF):
        reaching = [f for f in readers if folder == str(path) or readers[f].reads_subfolders]
        if laid_out := next((f for f in reaching if readers[f].is_layout(names)), None):
            return laid_out
        if not listed:
            manifests = [n for n in names if content_suffix(n) in suffixes][:_FILES_TO_SNIFF]
            found = (_manifest_format(Path(folder, name)) for name in manifests)
            listed = next((format for format in found if format in reaching), None)
    return listed


def text_files(path: Path) -> list[str]:
    """Some of the files at `path` that may hold text. There are none among recordings."""
    files = (
        [str(path)]
        if path.is_file()
        else (f"{f}/{name}" for f, names in walk(path) for name in names if not is_notice(name))
    )
    sample = list(islice(files, _FILES_TO_SNIFF))
    if any(file.lower().endswith(AUDIO_SUFFIXES) for file in sample):
        return []
    return [file for file in sample if is_web_page(file) or not is_data_file(file)]


def detect_text_format(path: Path) -> TextFormat | None:
    """The format of the text corpus at `path`, if it is one."""
    kinds = [sniff_text(file, "utf-8") for file in text_files(path)]
    counts: dict[TextFormat, int] = {
        "conllu": kinds.count("conllu"),
        "parsed": kinds.count("parsed"),
        "raw": kinds.count("raw") + kinds.count("json") + kinds.count("undecodable"),
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def format_advice(path: Path, configured: str) -> str | None:
    """A message naming the format that `path` looks like, unless that is the configured one."""
    found = detect_format(path)
    if found is None and configured in SPEECH_FORMATS:
        text_format = detect_text_format(path)
        if text_format in ("conllu", "parsed"):
            return (
                f"{path} looks like text in the format `{text_format}`, not a `{configured}` "
                f"speech corpus. List it under text.corpora, with `format: {text_format}`."
            )
    if found in (None, configured):
        return None
    return f"{path} looks like a `{found}` corpus, not `{configured}`. Set `format: {found}`."


def _manifest_format(path: Path) -> SpeechFormat | None:
    for format in SPEECH_FORMATS:
        with suppress(UserError):
            if reader_of(format).is_manifest(path):
                return format
    return None
