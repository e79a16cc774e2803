"""Common Voice: read speech in `validated.tsv`, or spontaneous speech in `ss-corpus-xx.tsv`."""

import os
import re
from functools import partial
from pathlib import Path

from corpusmill.corpora.readers import Reader
from corpusmill.corpora.readers.table import read_table_file, sniff_header
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source
from corpusmill.errors import UserError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

_SPONTANEOUS, _REPORTED = "ss-corpus-", "ss-reported-audios-"


def read_common_voice(source: Source) -> Listing:
    path, encoding = source.corpus.path, source.corpus.encoding
    for table in _release_tables(path) if path.is_dir() else [path]:
        reports = table.with_name(table.name.replace(_SPONTANEOUS, _REPORTED))
        reported = _cells(reports) if reports != table and reads.exists(reports) else set()
        for part in read_table_file(table, encoding, source.corpus.columns):
            yield Part((part.key, sorted(reported)), partial(_unreported, part, reported, reports))


def _unreported(part: Part, reported: set[bytes], reports: Path) -> Listing:
    for record in part.read():
        if isinstance(record, Entry) and record.audio.rpartition("/")[2].encode() in reported:
            yield Rejection(record.id, record.source, "reported_audio", f"see {reports.name}")
        else:
            yield record


def _is_manifest(path: Path) -> bool:
    header = sniff_header(path)
    return header is not None and header.is_common_voice


def _release_tables(root: Path) -> list[Path]:
    """validated.tsv holds the train, dev and test splits, and every other clip that passed."""
    patterns = ["*/" * depth + name for depth in range(3) for name in ("clips", "audios")]
    below = (path.parent for pattern in patterns for path in reads.glob(root, pattern))
    folders = [root] if reads.glob(root, "*.tsv") else sorted(set(below))
    if len(folders) > 1:
        names = ", ".join(str(folder.relative_to(root)) for folder in folders)
        raise UserError(f"{root} has several languages: {names}. Set `path` to one of them.")
    for folder in folders:
        spontaneous = [path.stem for path in reads.glob(folder, f"{_SPONTANEOUS}*.tsv")]
        for stems in (["validated"], ["train", "dev", "test"], spontaneous):
            tables = (folder / f"{stem}.tsv" for stem in stems)
            if found := list(filter(os.path.lexists, tables)):
                return found
    raise UserError(
        f"{root} has no validated.tsv, train.tsv or {_SPONTANEOUS}*.tsv. "
        "Set `path` to one of its TSVs."
    )


def _cells(reports: Path) -> set[bytes]:
    """Not by column, because the reports' free comments may hold tabs, quotes and line breaks."""
    return set(re.split(rb'[\s,;"]+', reports.read_bytes()))


READER = Reader(read_common_voice, _is_manifest, (".tsv",), reads_subfolders=True)
