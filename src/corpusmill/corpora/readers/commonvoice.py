"""Common Voice: read speech in `validated.tsv`, or spontaneous speech in `ss-corpus-xx.tsv`."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from corpusmill.corpora.files.lines import read_lines
from corpusmill.corpora.readers import Reader
from corpusmill.corpora.readers.table import read_table_file, sniff_header
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source
from corpusmill.errors import UserError
from corpusmill.formats.rejections import SKIPPED_FILE
from corpusmill.records import SPLITS, Rejection, Split
from corpusmill.workflow.planning import reads
from corpusmill.workflow.planning.cache import key_of

_VALIDATED = "validated.tsv"
_SPONTANEOUS, _REPORTED = "ss-corpus-", "ss-reported-audios-"


def read_common_voice(source: Source) -> Listing:
    path, encoding = source.corpus.path, source.corpus.encoding
    for table in _release_tables(path) if path.is_dir() else [path]:
        reports = table.with_name(table.name.replace(_SPONTANEOUS, _REPORTED))
        reported = _cells(reports) if reports != table and reads.exists(reports) else set()
        splits = _splits_beside(table, encoding) if table.name == _VALIDATED else {}
        context = key_of(sorted(reported), splits)
        for part in read_table_file(table, source):
            yield Part((part.key, context), partial(_sorted_out, part, reports, reported, splits))


def _sorted_out(
    part: Part, reports: Path, reported: set[bytes], splits: dict[str, Split]
) -> Listing:
    for record in part.read():
        if not isinstance(record, Entry):
            yield record
        elif (clip := record.audio.rpartition("/")[2]).encode() in reported:
            yield Rejection(record.id, record.source, "reported_audio", f"see {reports.name}")
        elif clip not in splits and (split := splits.get(record.speaker, "train")) != "train":
            detail = f"its speaker is held out in {split}.tsv, which does not list it"
            yield Rejection(record.id, record.source, SKIPPED_FILE, detail)
        else:
            yield replace(record, split=splits.get(clip, "train"))


def _splits_beside(validated: Path, encoding: str) -> dict[str, Split]:
    """By clip and by speaker. validated.tsv has the clips of dev.tsv and test.tsv too."""
    splits: dict[str, Split] = {}
    for split in SPLITS:
        table = validated.with_name(f"{split}.tsv")
        lines = (
            (str(line) for _, line in read_lines(table, encoding))
            if reads.exists(table)
            else iter(())
        )
        names = next(lines, "").lower().split("\t")
        places = [names.index(name) for name in ("client_id", "path") if name in names]
        rows = (line.split("\t") for line in lines)
        splits |= {row[at]: split for row in rows for at in places if at < len(row)}
    return splits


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
