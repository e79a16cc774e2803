"""Parquet files with a row to an utterance and its audio inside, as on the Hugging Face hub."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpusmill.config.corpora import Columns
from corpusmill.corpora.readers import COLUMNS, Reader
from corpusmill.corpora.readers.metadata import metadata_of
from corpusmill.corpora.readers.rows import TIMES, Fields, audio_finder, row_entry
from corpusmill.corpora.speech.clips import learn_audio
from corpusmill.corpora.speech.entries import Entry, Listing, Part, Source, lost_folders
from corpusmill.corpora.speech.split_names import split_named
from corpusmill.errors import UserError
from corpusmill.formats.audio.embedded import content_of, open_parquet, read_rows, save_audio
from corpusmill.formats.rejections import SKIPPED_FILE
from corpusmill.records import Rejection, Split

_SUFFIX = ".parquet"
_UNCHECKED = re.compile(r"/(invalidated|other)[-_./]")

Row = dict[str, Any]


def read_parquet(source: Source) -> Listing:
    """In a folder, a file's name or its subfolder's gives the split."""
    root = source.corpus.path
    files = [] if root.is_dir() else [str(root)]
    for folder, names in source.walk() if root.is_dir() else ():
        yield from lost_folders(folder, names, (_SUFFIX,))
        files += [f"{folder}/{name}" for name in names if name.lower().endswith(_SUFFIX)]
    splits = {file: _split_of(Path(file).relative_to(root)) for file in files}
    for file, split in splits.items():
        is_unchecked = _UNCHECKED.search(file.removeprefix(str(root))) and any(splits.values())
        if split or not (is_unchecked or "train" in splits.values()):
            yield Part(file, partial(_entries, Path(file), split or "train", source))
        else:  # Such as Common Voice's `validated`, or MLS's `1_hours`, which repeat the others.
            detail = "it is none of train, dev and test; to use it, list it as a corpus of its own"
            yield Rejection(Path(file).stem, file, SKIPPED_FILE, detail)


def _split_of(inner: Path) -> Split | None:
    # Our own files are named SPLIT-CORPUS-SHARD, and a corpus may be named after another split.
    names = [inner.name.partition("-")[0], *reversed(inner.parts)]
    return next(filter(None, map(split_named, names)), None)


def _entries(file: Path, split: Split, source: Source) -> Listing:
    root, columns = source.corpus.path, source.corpus.columns
    try:
        kind = f"parquet with metadata {columns.model_dump_json()}"
        table = source.cache.fact(kind, str(file), partial(_learn, columns=columns))
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror or error}") from error
    inner = file.relative_to(root)
    finder, fields = audio_finder(file), Fields(TIMES, Columns())
    for number, row in enumerate(table["rows"]):
        where, name = f"{file}:{number + 1}", f"{inner.parent / file.stem}-{number + 1}"
        if "probed" not in row:
            entry = row_entry(where, row, fields, finder)
        else:
            id = row.get("id") or Path(row["audio"]).stem or Path(name).name
            entry = Entry(id, where, row.get("speaker", ""), row.get("text", ""), str(file))
            entry.cell, entry.probed = (table["audio"], number), row["probed"]
            entry.listed_split = row.get("split", "")
        if not isinstance(entry, Rejection):
            entry.split, entry.long_id = split, name  # Each split may number its rows from 1.
            entry.metadata = row["metadata"]
        yield entry


def _learn(path: str, columns: Columns) -> dict[str, Any]:
    """Each row's fields, with what its audio's header says in place of the audio."""
    import pyarrow

    try:
        with open_parquet(path) as file, TemporaryDirectory(prefix="corpusmill-") as folder:
            names = _columns(path, file.schema_arrow, columns)
            further = _further(file.schema_arrow, names)
            rows = [
                _row({field: row[name] for field, name in names.items()}, Path(folder), number)
                | {"metadata": metadata_of((name, row[name]) for name in further)}
                for number, row in enumerate(
                    read_rows(file, [*dict.fromkeys(names.values()), *further])
                )
            ]
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(
            f"{path} cannot be read as Parquet: {error} If it came from git, run `git lfs pull`."
        ) from error
    return {"audio": names["audio"], "rows": rows}


def _columns(path: str, schema: Any, chosen: Columns) -> dict[str, str]:
    """The column of each field. One that holds audio comes before one that names a file."""
    import pyarrow.types as types

    fields = Fields(schema.names, chosen)
    names = {field: schema.names[at] for field, at in fields.positions.items()}
    embedded = [
        column.name
        for column in schema
        if (types.is_struct(column.type) and {"bytes", "sampling_rate"} & {*column.type.names})
        or types.is_binary(column.type)
        or types.is_large_binary(column.type)
    ]
    if embedded and not chosen.audio:
        names["audio"] = "audio" if "audio" in embedded else embedded[0]
    # Text under an unknown name is a person's work, which a recogniser must not stand in for.
    unknown = (column.type for column in schema if column.name not in names.values())
    may_hide_text = any(
        types.is_string(t) or types.is_large_string(t) or types.is_nested(t) for t in unknown
    )
    needed = ("audio", "text") if may_hide_text else ("audio",)
    lacking = [
        *map(repr, fields.absent),
        *(f"for the {f}" for f in needed if f not in names),
    ]
    if lacking:
        raise UserError(
            f"{path} has no column {lacking[0]}. It has: {', '.join(schema.names)}. Name the "
            "right ones in the corpus's `columns: {audio: ..., text: ...}`."
        )
    if "text" in names and types.is_nested(schema.field(names["text"]).type):
        raise UserError(f"{path}: the column {names['text']!r} holds no plain text. Set `columns`.")
    return names


def _further(schema: Any, names: dict[str, str]) -> list[str]:
    """The other columns, but for those of bytes, arrays or records, which may be huge."""
    import pyarrow.types as types

    def is_small(kind: Any) -> bool:
        if types.is_list(kind) or types.is_large_list(kind):
            return types.is_string(kind.value_type) or types.is_large_string(kind.value_type)
        return not (types.is_nested(kind) or "binary" in str(kind) or "extension" in str(kind))

    return [c.name for c in schema if c.name not in names.values() and is_small(c.type)]


def _row(cells: Row, folder: Path, number: int) -> Row:
    cell = cells.pop("audio")
    row = {field: str(value).strip() for field, value in cells.items() if value is not None}
    content, name = (None, cell) if isinstance(cell, str) else content_of(cell)
    if content is None:
        return row | {"audio": name}
    # Embedded audio is already cut, so any times say only where it once lay.
    file = save_audio(cell, folder, str(number))
    probed = learn_audio(str(file), hash_audio=True)
    file.unlink()
    said = [
        part.replace(str(file), "its audio") if isinstance(part, str) else part for part in probed
    ]
    return row | {"audio": name, "probed": said}


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() != _SUFFIX:
        return False
    try:
        with open_parquet(str(path)) as file:
            return bool(_columns(str(path), file.schema_arrow, Columns()))
    except (ValueError, OSError):
        return False


READER = Reader(read_parquet, _is_parquet, (_SUFFIX,), reads_subfolders=True, setting=COLUMNS)
