"""NeMo's manifests: a JSON object to a line, with `audio_filepath`, `text` and perhaps `offset`."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from corpusmill.config.corpora import Columns
from corpusmill.corpora.entries import Entry, Listing, Source
from corpusmill.corpora.lines import content_suffix
from corpusmill.corpora.readers.json_records import JSON_SUFFIXES, read_objects
from corpusmill.corpora.readers.rows import Fields, audio_finder, row_entry
from corpusmill.errors import UserError
from corpusmill.records import Rejection

_RECORDS_TO_SNIFF = 20


def read_nemo(source: Source) -> Listing:
    path, encoding, columns = source.corpus.path, source.corpus.encoding, source.corpus.columns
    manifests = list(_manifests_in(path, encoding, columns)) if path.is_dir() else [path]
    if not manifests:
        raise UserError(f"{path} has no JSON lines file with the key `audio_filepath`.")
    for manifest in manifests:
        yield from read_manifest(manifest, encoding, columns)


def is_manifest(path: Path, encoding: str, columns: Columns) -> bool:
    records = islice(read_objects(path, encoding), _RECORDS_TO_SNIFF)
    objects = (record[1] for record in records if not isinstance(record, Rejection))
    return any({"audio", "text"} <= Fields(keys, columns).positions.keys() for keys in objects)


def _manifests_in(folder: Path, encoding: str, columns: Columns) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*")):
        if content_suffix(path) in JSON_SUFFIXES and is_manifest(path, encoding, columns):
            yield path


def read_manifest(path: Path, encoding: str, columns: Columns) -> Listing:
    finder = audio_finder(path)
    fields_of = cache(lambda keys: Fields(keys, columns))
    for record in read_objects(path, encoding):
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
        if isinstance(entry, Entry) and (channel := str(item.get("channel_selector"))).isdecimal():
            entry.channel = int(channel)
        yield entry
