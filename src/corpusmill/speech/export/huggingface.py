"""A Hugging Face dataset: Parquet shards with the audio inside, and its card."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from pydantic_core import to_json

from corpusmill.config.measures import MEASURES
from corpusmill.files import read_json
from corpusmill.hashing import digest
from corpusmill.records import Clip
from corpusmill.speech.export.columns import column_of
from corpusmill.speech.segments.clips import encoded_clips, warn_if_upsampled
from corpusmill.speech.segments.pieces import Piece
from corpusmill.speech.selection.select import Selection

Row = dict[str, Any]

# A reader holds a row group at a time. The hub's viewer asks for no more rows of audio than this.
_GROUP_ROWS = 100
_GROUP_BYTES = 16_000_000
_DIGEST_KEY = b"corpusmill.digest"
_WORD = pa.struct(
    {
        "word": pa.string(),
        **dict.fromkeys(("start", "end", "score", "uncertainty_ms"), pa.float64()),
    }
)
_COLUMNS = {
    "id": pa.string(),
    "audio": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
    "text": pa.string(),
    "speaker": pa.string(),
    "words": pa.list_(_WORD),
    "origin": pa.string(),
}
_TYPES = {"str": pa.string(), "bool": pa.bool_(), "int": pa.int64(), "float": pa.float64()}

_CARD = """\
---
{header}---

# Speech with transcripts

Built with corpusmill. Add its sources, language and licence before you publish it.

| Split | Clips | Hours | Speakers | Words |
|---|--:|--:|--:|--:|
{sizes}

| Column | Content |
|---|---|
| `id` | Unique in the dataset |
| `audio` | 16-bit mono FLAC, at {rate}{level} |
| `text` | The transcript to train on |
| `speaker` | As the corpus names them |
| `words` | {words} |
| `origin` | `given` with the corpus, `retyped` by a person, or `recognised` by a model |
{measures}
{fields}
## What was left out

{left_out}

## What the splits share

{overlaps}
"""
_OVERLAP = "- `{}` and `{}`: speakers {speakers:,}, audio files {audio:,}, sentences {sentences:,}"
_WORDS = (
    "Each word as written: its `start` and `end` in seconds of the clip, a `score` up to 1, and "
    "the error to expect of its times in `uncertainty_ms`"
)


def write_parquet(
    selection: Selection,
    clips: list[Clip],
    sample_rate: int | None,
    loudness_lufs: float | None,
    measures: list[str],
    fields: dict[str, str],
    pieces: Path,
    output: Path,
    threads: int = 1,
) -> None:
    """Write the part of a split that lies in one shard."""
    audio = {"_type": "Audio"} | ({"sampling_rate": sample_rate} if sample_rate else {})
    features = {"huggingface": json.dumps({"info": {"features": {"audio": audio}}})}
    further = {column_of(field): _TYPES[kind] for field, kind in fields.items()}
    columns = _COLUMNS | dict.fromkeys(measures, pa.float64()) | further
    schema = pa.schema(columns, metadata=features)
    chosen = list(selection.read([pieces]))
    warn_if_upsampled(chosen, sample_rate)
    encoded = encoded_clips(chosen, clips, sample_rate, "FLAC", loudness_lufs, threads)
    rows = (_row(piece, flac) | _metadata(piece, fields) for piece, flac in encoded)
    content = hashlib.sha256()
    with pq.ParquetWriter(output, schema, use_dictionary=False, write_statistics=["id"]) as writer:
        for group in _groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema))
            for row in group:
                content.update(to_json(row | {"audio": digest(row["audio"]["bytes"])}))
        writer.add_key_value_metadata({_DIGEST_KEY: content.hexdigest()})


def write_card(
    sample_rate: int | None,
    loudness_lufs: float | None,
    measures: list[str],
    fields: dict[str, str],
    word_times: bool,
    parquet: list[Path],
    summary: Path,
    output: Path,
) -> None:
    """Write README.md, whose header tells `load_dataset` the files of each split."""
    account = read_json(summary)
    files = [{"split": split, "path": f"data/{split}-*.parquet"} for split in account["splits"]]
    # `load_dataset` keys its cache on the folder's name and this header, and not on the files.
    content = digest(b"".join(pq.read_metadata(file).metadata[_DIGEST_KEY] for file in parquet))
    header = {
        "task_categories": ["automatic-speech-recognition"],
        "configs": [
            {"config_name": "default", "description": f"Content {content}", "data_files": files}
        ],
    }
    sizes = (
        "| {} | {examples:,} | {hours:,.2f} | {speakers:,} | {words:,} |".format(split, **size)
        for split, size in account["splits"].items()
    )
    left_out = (f"- `{reason}`: {number:,}" for reason, number in account["left_out"].items())
    overlaps = (_OVERLAP.format(*pair["splits"], **pair) for pair in account["overlaps"])
    card = _CARD.format(
        header=yaml.safe_dump(header, sort_keys=False),
        sizes="\n".join(sizes),
        rate=f"{sample_rate:,} Hz" if sample_rate else "the rate of its recording",
        level="" if loudness_lufs is None else f", levelled to {loudness_lufs:g} LUFS",
        fields="".join(f"| {_code(column_of(f))} | As the corpus gives it |\n" for f in fields),
        words=_WORDS if word_times else "Empty, because words were not timed",
        measures="\n".join(
            f"| `{n}` | Its {MEASURES[n].title}: {MEASURES[n].unit} |" for n in measures
        ),
        left_out="\n".join(left_out) or "Nothing.",
        overlaps="\n".join(overlaps) or "There is only one.",
    )
    output.write_text(card, encoding="utf-8")


def _row(piece: Piece, audio: bytes) -> Row:
    def within(time_s: float) -> float:
        return round(max(time_s - piece.start_s, 0), 6)

    return {
        "id": piece.prefix + piece.id,
        "audio": {"bytes": audio, "path": f"{piece.prefix}{piece.id}.flac"},
        "text": piece.normalized,
        "speaker": piece.speaker,
        "words": [
            {"word": w.word, "start": within(w.start), "end": within(w.end), "score": w.score}
            | {"uncertainty_ms": w.uncertainty_ms}
            for w in piece.words
        ],
        "origin": piece.origin,
    } | piece.measures


def _metadata(piece: Piece, fields: dict[str, str]) -> Row:
    """A field that is text in one corpus is text in all."""
    return {
        column_of(field): str(value) if fields[field] == "str" else value
        for field, value in piece.metadata.items()
    }


def _code(name: str) -> str:
    """For a cell of a Markdown table."""
    return "`{}`".format(" ".join(name.replace("`", "'").replace("|", "\\|").split()))


def _groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += len(row["audio"]["bytes"])
        if len(group) == _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
