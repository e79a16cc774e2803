"""Tables with a row to an utterance: spreadsheets, Hugging Face's and LJSpeech's."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from corpusmill.config.corpora import Columns
from corpusmill.corpora.files.lines import Line, check_decoded, content_suffix, read_lines
from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.files.walk import lost_links
from corpusmill.corpora.readers import COLUMNS, Reader
from corpusmill.corpora.readers.cells import read_rows, split_quoted
from corpusmill.corpora.readers.nemo import is_manifest, read_manifest
from corpusmill.corpora.readers.rows import Fields, audio_finder, row_entry
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, in_parts
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

TABLE_SUFFIXES = (".csv", ".tsv")
METADATA_NAMES = ("metadata.csv", "metadata.tsv", "metadata.jsonl")
_BINARY_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers", ".parquet")
_COMMON_VOICE_COLUMNS = (
    {"client_id", "path", "sentence"},
    {"client_id", "audio_file", "transcription"},
)
_DELIMITERS = "\t,;|"
_MAX_TITLE_LINES = 50
_LJSPEECH_ROW = re.compile(r"[^|\t]+\|[^|]*(\|[^|]*)?\|*")
_NAME = re.compile(r'[ "]*[^\W\d][^\s\d]*\d*[ "]*')
_SPELLED_OUT = "text with the numbers spelled out"
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Header:
    line: int
    """Its number; 0 for LJSpeech, which has none."""
    delimiter: str
    names: list[str]
    fields: Fields
    quoting: bool

    @property
    def is_common_voice(self) -> bool:
        return _is_common_voice(self.names)


def read_table(source: Source) -> Listing:
    path = source.corpus.path
    tables = _tables_in(source) if path.is_dir() else [path]
    if path.is_dir() and tables[0].parent != path:  # A lost link may be one of the splits.
        yield from lost_links(map(str, reads.glob(path, "[!.]*") + reads.glob(path, "data/*")))
    for table in tables:
        if table.name.lower() == "metadata.jsonl":
            parts = read_manifest(table, source)
        else:
            parts = read_table_file(table, source)
        split = table.parent.relative_to(path).parts if path.is_dir() else ()
        yield from (Part(part.key, partial(_of_split, part, split)) for part in parts)


def _of_split(part: Part, split: tuple[str, ...]) -> Listing:
    for record in part.read():
        if split and isinstance(record, Entry):  # Each split may number its files from 1.
            record.long_id = "/".join([*split, record.long_id or record.id])
        yield record


def _is_table(path: Path) -> bool:
    if path.name.lower() == "metadata.jsonl":
        return is_manifest(path, "utf-8", Columns())
    return sniff_header(path) is not None


def sniff_header(path: Path) -> Header | None:
    """The header of a file that may be anything. A table without one must be named as a table."""
    header = find_header(_head(read_lines(path, "utf-8")), Columns())
    return header if header and (header.line or content_suffix(path) in TABLE_SUFFIXES) else None


def find_header(lines: list[Line], columns: Columns, untranscribed: bool = False) -> Header | None:
    """The first line that names the columns; a title may stand above it.

    An `untranscribed` table needs no text column, unless it has one of an unknown name.
    """
    texts = [(number, line) for number, line in lines if isinstance(line, str) and line.strip()]
    for number, line in texts:
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in split_quoted(line, delimiter) or []]
            fields = Fields(names, columns)
            is_all_known = untranscribed and len(fields.positions) == sum(map(bool, names))
            has_text = "text" in fields.positions
            if (has_text or is_all_known) and fields.positions.keys() & {"audio", "id"}:
                is_unquoted = delimiter == "\t" and _is_common_voice(names) and line[0] != '"'
                return Header(number, delimiter, names, fields, quoting=not is_unquoted)
    rows = [line.split("|") for _, line in texts if _LJSPEECH_ROW.fullmatch(line)]
    return _ljspeech_header(rows) if 2 * len(rows) > len(texts) else None


def _ljspeech_header(rows: list[list[str]]) -> Header:
    """LJSpeech's third cell spells out the numbers. Its imitators put the speaker there.

    Piper's second cell is the speaker, which shows by being the same before different texts, or
    by being a name before every sentence.
    """
    full = [row for row in rows if len(row) > 2 and row[2].strip()]
    is_spelled_out = 2 * sum(len(row[2]) for row in full) >= sum(len(row[1]) for row in full)
    names = ["audio", "text", _SPELLED_OUT if is_spelled_out else "speaker"]
    repeats = 2 * len({row[1] for row in full}) <= len({row[2] for row in full})
    are_names = all(len(row[2].split()) > _most_words_for(row[1]) for row in full)
    if full and is_spelled_out and (repeats or are_names):
        names = ["audio", "speaker", "text"]
    return Header(0, "|", names, Fields(names, Columns()), quoting=rows[0][0].startswith('"'))


def _most_words_for(cell: str) -> float:
    """How many it may take to spell out a cell that could be a name. A digit takes up to two."""
    if _NAME.fullmatch(cell):
        return 2
    words = cell.split()
    most = sum(2 * sum(map(str.isdigit, word)) or 1 for word in words)
    return max(2, most + len(words) - 1) if len(words) <= 2 else math.inf


def _head(lines: Iterator[Line]) -> list[Line]:
    return list(islice(lines, _MAX_TITLE_LINES))


def _is_common_voice(names: list[str]) -> bool:
    """Common Voice does not quote its cells."""
    return any(columns <= {name.lower() for name in names} for columns in _COMMON_VOICE_COLUMNS)


def _tables_in(source: Source) -> list[Path]:
    """Hugging Face's metadata files, which may lie in a folder for each split; or the one table."""
    root = source.corpus.path
    patterns = "[!.]*", "[!.]*/[Mm]etadata.*", "data/*/metadata.*"
    files = reads.glob(root, patterns[0])
    if not any(path.name.lower() in METADATA_NAMES for path in files):
        files += (path for pattern in patterns[1:] for path in reads.glob(root, pattern))
    if metadata := sorted(path for path in files if path.name.lower() in METADATA_NAMES):
        return metadata[:1] if metadata[0].parent == root else metadata
    tables = sorted(path for path in files if content_suffix(path) in TABLE_SUFFIXES)
    if len(tables) != 1:
        found = ", ".join(path.name for path in tables) or "no .csv or .tsv file"
        raise UserError(f"{root} has {found}. Set the corpus's `path` to the table itself.")
    return tables


def read_table_file(path: Path, source: Source) -> Iterator[Part]:
    encoding = source.corpus.encoding
    if content_suffix(path) in _BINARY_SUFFIXES:
        raise UserError(f"{path} is not a CSV or TSV file. Save it as CSV, in UTF-8.")
    lines = read_lines(path, encoding)
    first = _head(lines)
    header = _checked(
        find_header(first, source.corpus.columns, source.finds_text), first, path, encoding
    )
    body = chain(first[header.line :], lines)
    rows = read_rows(body, header.delimiter, len(header.names), quoting=header.quoting)

    def entries(some: list[tuple[int, list[str] | Rejection]]) -> Iterator[Entry | Rejection]:
        finder, name = audio_finder(path), str(path)
        for number, cells in some:
            if isinstance(cells, Rejection):
                yield cells
            elif any(map(str.strip, cells)) and cells != header.names:
                yield _entry(f"{name}:{number}", cells, header, finder)

    return in_parts(rows, (path, header.delimiter, header.names), entries)


def _checked(header: Header | None, lines: list[Line], path: Path, encoding: str) -> Header:
    if header and header.fields.absent:
        raise UserError(
            f"{path} has no column {header.fields.absent[0]!r}, which the corpus's `columns` "
            f"names. It has: {', '.join(header.names)}."
        )
    if header:
        return header
    first = next((line for _, line in lines if isinstance(line, str) and line.strip()), "")
    try:
        check_decoded(first, path, encoding)
    except RecordError as error:
        raise UserError(str(error)) from error
    raise UserError(
        f"{path} has no header with an audio column (such as `file_name` or `path`) and a text "
        f"column (such as `text` or `transcription`). It starts with {first[:200]!r}. Add a "
        "header, or name its columns in the corpus's `columns: {audio: ..., text: ...}`."
    )


def _entry(where: str, cells: list[str], header: Header, finder: Finder) -> Entry | Rejection:
    positions, width = header.fields.positions, len(header.names)
    row = {field: cells[at].strip() for field, at in positions.items() if at < len(cells)}
    if ("text" in positions and "text" not in row) or any(map(str.strip, cells[width:])):
        detail = f"the row has {len(cells)} cells, and the table has {width} columns"
        return _malformed(where, row, detail)
    if header.names[-1] == _SPELLED_OUT and any(map(str.strip, cells[2:])):
        row["text"] = cells[2]
    if "start" not in positions:
        row.pop("duration", None)  # Alone it describes the whole file, in an unknown unit.
    for field in ("start", "end", "duration"):
        if header.delimiter == "," and _THOUSANDS.fullmatch(row.get(field, "")):
            detail = f"the comma in the {field}, {row[field]}, may mark thousands or decimals"
            return _malformed(where, row, detail)
    entry = row_entry(where, row, header.fields, finder)
    if header.line and isinstance(entry, Entry):
        entry.metadata = header.fields.metadata(cells)
    return entry


def _malformed(where: str, row: dict[str, str], detail: str) -> Rejection:
    id = row.get("id") or Path(row.get("audio", "")).stem
    return Rejection(id, where, "malformed_line", detail)


READER = Reader(read_table, _is_table, TABLE_SUFFIXES, reads_subfolders=True, setting=COLUMNS)
