"""Telling what a path holds."""

import shlex
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.render import render_table
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier
from corpusmill.report.show import Records
from corpusmill.report.show.speech import shard_records, utterance_records
from corpusmill.report.show.text import item_records, sentence_records

_KINDS = (
    "a results folder, a words.jsonl, a Kaldi archive or script file, a shard of speech or text, "
    "or a masked-LM folder"
)
# A Kaldi archive can have any name, and almost any text reads as one.
_NEVER_TABLES = {
    *(".bin", ".h5", ".html", ".json", ".model", ".safetensors", ".textgrid", ".tsv", ".yaml"),
    *(".flac", ".m4a", ".mp3", ".ogg", ".opus", ".sph", ".wav"),
}


def records_of(place: str, id: str | None) -> Records:
    """The records at a path or a Kaldi specifier; all, or those that `id` names."""
    path = Path(place)
    if path.is_dir():
        records = _of_folder(path.resolve(), id)
    elif path.exists():
        records = _of_file(path, id)
    elif ReadSpecifier.of_file(place).name != place:
        records = _of_table(place, id)
    else:
        raise UserError(f"There is no file or folder {place}.")
    first = next(records, None)
    if first is None:
        raise UserError(
            f"{place} has no records."
            if id is None
            else f"{place} has no record {id!r}. Leave the id out to see the first few."
        )
    yield first
    yield from records


def _of_file(path: Path, id: str | None) -> Records:
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        return utterance_records([path], id)
    if suffix == ".safetensors" and (mlm := _mlm_folder(path.resolve())):
        return item_records(mlm, path.resolve(), id)
    if suffix == ".gz" and not path.name.endswith(".jsonl.gz"):
        command = f"gunzip -c {shlex.quote(str(path))} | corpusmill show ark:-"
        raise UserError(f"{path} is gzipped. If it is a Kaldi archive, run: {command}")
    if suffix in _NEVER_TABLES or suffix == ".gz":
        raise UserError(f"Cannot show {path}. Give {_KINDS}.")
    return _of_table(path, id)


def _of_folder(folder: Path, id: str | None) -> Records:
    if mlm := _mlm_folder(folder):
        return item_records(mlm, folder, id)
    if timings := _found(folder, "words.jsonl", "*/words.jsonl", "speech/*/words.jsonl"):
        return utterance_records(timings, id)
    if (folder / "features" / "feats.ark").exists():
        return shard_records(folder, id)
    if len(headers := _found(folder, "analyses.json", "*/analyses.json")) == 1:
        return sentence_records(headers[0].parent, id)
    if len(archives := _found(folder, "*.ark")) == 1:
        return _of_table(archives[0], id)
    if indexes := _found(folder, "mlm/index.json", "text/mlm/index.json"):
        return item_records(indexes[0].parent, indexes[0].parent, id)
    inside = _found(folder, "*.scp", "*.ark", "shards/*", "*/features/feats.ark")
    hint = f", such as {inside[0]}" if inside else ""
    raise UserError(f"{folder} holds nothing to show as a whole. Give {_KINDS}{hint}.")


def _of_table(table: str | Path, id: str | None) -> Records:
    def wanted(key: str) -> bool:
        """An example's key is its utterance's, a hyphen and its first frame."""
        utterance, _, frame = key.rpartition("-")
        return id in (None, key) or (utterance == id and frame.isdecimal())

    return render_table(table, wanted)


def _mlm_folder(path: Path) -> Path | None:
    """The masked-LM folder that `path` is, or in whose items or masks it lies."""
    parts = (part for part in (path, *path.parents) if part.name in ("items", "masks"))
    folders = (path, *(part.parent for part in parts))
    return next(
        (f for f in folders if (f / "index.json").exists() and (f / "items").exists()), None
    )


def _found(folder: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]
