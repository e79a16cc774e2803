"""Telling a corpus's format from its files."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import get_args

from corpusmill.config.corpora import Columns, SpeechFormat, TextFormat
from corpusmill.corpora.lines import content_suffix, read_lines
from corpusmill.corpora.readers import lhotse, nemo, table
from corpusmill.corpora.readers.folder import TRANSCRIPT_SUFFIXES
from corpusmill.corpora.readers.json_records import JSON_SUFFIXES, YAML_SUFFIXES
from corpusmill.corpora.readers.librispeech import TRANSCRIPTS_SUFFIX
from corpusmill.corpora.text_files import is_data_file, sniff_text
from corpusmill.corpora.walk import best_files, is_notice, walk
from corpusmill.errors import UserError
from corpusmill.formats.audio_files import AUDIO_SUFFIXES

_FILES_TO_SNIFF = 20
_FOLDERS_TO_SNIFF = 200
_KALDI_NAMES = ("wav.scp", "text", "segments", "utt2spk")
_FORMATS_IN_SUBFOLDERS = ("commonvoice", "table")


def detect_format(path: Path) -> SpeechFormat | None:
    """The format of the speech corpus at `path`, if it is one."""
    if not path.is_dir():
        is_kaldi = path.name in _KALDI_NAMES and path.with_name("wav.scp").exists()
        return "kaldi" if is_kaldi else _manifest_format(path)
    if (path / "wav.scp").exists():
        return "kaldi"
    listed = None
    for folder, names in islice(walk(path), _FOLDERS_TO_SNIFF):
        if paired := _paired_format(names):
            return paired
        found = listed or _listed_format(Path(folder), names)
        if folder == str(path) or found in _FORMATS_IN_SUBFOLDERS:
            listed = found
    return listed


def detect_text_format(path: Path) -> TextFormat | None:
    """The format of the text corpus at `path`, if it is one."""
    files = (
        [str(path)]
        if path.is_file()
        else (f"{f}/{name}" for f, names in walk(path) for name in names if not is_notice(name))
    )
    sample = list(islice(files, _FILES_TO_SNIFF))
    if any(file.lower().endswith(AUDIO_SUFFIXES) for file in sample):
        return None
    kinds = [sniff_text(file, "utf-8") for file in sample if not is_data_file(file)]
    counts: dict[TextFormat, int] = {
        "conllu": kinds.count("conllu"),
        "parsed": kinds.count("parsed"),
        "raw": kinds.count("raw") + kinds.count("json") + kinds.count("undecodable"),
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def format_advice(path: Path, configured: str) -> str | None:
    """A message naming the format that `path` looks like, unless that is the configured one."""
    found = detect_format(path)
    if found is None and configured in get_args(SpeechFormat):
        text_format = detect_text_format(path)
        if text_format in ("conllu", "parsed"):
            return (
                f"{path} looks like text in the format `{text_format}`, not a `{configured}` "
                f"speech corpus. List it under text.corpora, with `format: {text_format}`."
            )
    if found in (None, configured):
        return None
    return f"{path} looks like a `{found}` corpus, not `{configured}`. Set `format: {found}`."


def _paired_format(names: list[str]) -> SpeechFormat | None:
    if any(name.lower().endswith(TRANSCRIPTS_SUFFIX) for name in names):
        return "librispeech"
    recordings, _ = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    return "folder" if recordings.keys() & transcripts.keys() else None


def _listed_format(folder: Path, names: list[str]) -> SpeechFormat | None:
    suffixes = (*table.TABLE_SUFFIXES, *JSON_SUFFIXES, *YAML_SUFFIXES)
    manifests = [folder / name for name in names if content_suffix(name) in suffixes]
    return next(filter(None, map(_manifest_format, manifests[:_FILES_TO_SNIFF])), None)


def _manifest_format(path: Path) -> SpeechFormat | None:
    with suppress(UserError):
        if content_suffix(path) not in table.TABLE_SUFFIXES:
            if lhotse.manifest_kind(path, "utf-8"):
                return "lhotse"
            if nemo.is_manifest(path, "utf-8", Columns()):
                return "table" if path.name.lower() in table.METADATA_NAMES else "nemo"
    with suppress(UserError):
        header = table.find_header(table.head(read_lines(path, "utf-8")), Columns())
        if header and (header.line or content_suffix(path) in table.TABLE_SUFFIXES):
            return "commonvoice" if header.is_common_voice else "table"
    return None
