"""NeMo's manifests: a JSON object to a line, with `audio_filepath`, `text` and perhaps `offset`."""

import os
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path

from corpusmill.config.corpora import Columns
from corpusmill.corpora.files.lines import content_suffix
from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.readers import COLUMNS, Reader
from corpusmill.corpora.readers.json_records import (
    JSON_SUFFIXES,
    Item,
    parse_item,
    read_items,
    read_objects,
)
from corpusmill.corpora.readers.rows import Fields, audio_finder, row_entry
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, in_parts
from corpusmill.corpora.speech.transcript_files import read_transcript_files
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

_RECORDS_TO_SNIFF = 20
_TEXT_FILE = "text_filepath"


def read_nemo(source: Source) -> Listing:
    path, encoding, columns = source.corpus.path, source.corpus.encoding, source.corpus.columns
    manifests = list(_manifests_in(path, encoding, columns)) if path.is_dir() else [path]
    if not manifests:
        raise UserError(f"{path} has no JSON lines file with the key `audio_filepath`.")
    for manifest in manifests:
        yield from read_manifest(manifest, source)


def is_manifest(path: Path, encoding: str, columns: Columns) -> bool:
    records = islice(read_objects(path, encoding), _RECORDS_TO_SNIFF)
    objects = (record[1] for record in records if not isinstance(record, Rejection))
    fields = ({*Fields(keys, columns).positions, *keys} for keys in objects)
    return any("audio" in names and not names.isdisjoint(("text", _TEXT_FILE)) for names in fields)


def _manifests_in(folder: Path, encoding: str, columns: Columns) -> Iterator[Path]:
    for path in reads.glob(folder, "[!.]*"):
        if content_suffix(path) in JSON_SUFFIXES and is_manifest(path, encoding, columns):
            yield path


def read_manifest(path: Path, source: Source) -> Iterator[Part]:
    return in_parts(read_items(path, source.corpus.encoding), path, partial(_entries, path, source))


def _entries(path: Path, source: Source, items: list[Item]) -> Iterator[Entry | Rejection]:
    finder, columns = audio_finder(path), source.corpus.columns
    fields_of = cache(lambda keys: Fields(keys, columns))
    for record in (parse_item(item, str(path), source.corpus.encoding) for item in items):
        if isinstance(record, Rejection):
            yield record
            continue
        where, item = record
        fields, values = fields_of(tuple(item)), list(item.values())
        row = {field: values[position] for field, position in fields.positions.items()}
        if "audio" not in row:
            detail = f"the key `{columns.audio or 'audio_filepath'}` is missing"
            yield Rejection(str(row.get("id", "")), where, "malformed_line", detail)
            continue
        entry = row_entry(where, row, fields, finder)
        if isinstance(entry, Entry):
            entry.metadata = fields.metadata(values)
            entry.metadata.pop(_TEXT_FILE, None)
            if (channel := str(entry.metadata.pop("channel_selector", ""))).isdecimal():
                entry.channel = int(channel)
        # NeMo takes `text`, then the file, and only then `normalized_text`.
        has_file = item.get(_TEXT_FILE) and (columns.text or "text") not in item
        if isinstance(entry, Entry) and has_file:
            entry = _with_text_of(str(item[_TEXT_FILE]), entry, finder, source)
        yield entry


def _with_text_of(written: str, entry: Entry, finder: Finder, source: Source) -> Entry | Rejection:
    path = finder.find(written)
    content = read_transcript_files(source, [path])[path]
    if isinstance(content, str):
        entry.text = content
        return entry
    if not isinstance(content, RecordError):
        return Rejection(entry.id, entry.source, "malformed_line", f"{path} is not plain text")
    reason = content.reason if os.path.lexists(path) else "missing_transcript"
    return Rejection(entry.id, entry.source, reason, f"its `{_TEXT_FILE}`, {path}: {content}")


READER = Reader(
    read_nemo, lambda path: is_manifest(path, "utf-8", Columns()), JSON_SUFFIXES, setting=COLUMNS
)
