"""Rows with named fields, as tables and NeMo's manifests have them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.config.corpora import Columns
from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.readers.metadata import metadata_of
from corpusmill.corpora.speech.entries import Entry, seconds
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Metadata, Rejection

# The names that a field goes by, the surest first, without spaces, underscores or capitals.
_NAMES = {
    "id": "id utteranceid uttid segmentid utt",
    "audio": "audiofilepath audiopath audiofile audiofilename filename filepath wavfilename "
    "wavpath wavfile path audio wav file recording clip",
    "text": "text transcription transcript sentence normalizedtext normalizedtranscription "
    "rawtranscription utterance words wrd",
    "speaker": "speaker speakerid speakername spk spkid clientid",
    "start": "start starttime begin begintime offset",
    "end": "end endtime stop",
    "duration": "duration",
    "split": "split",
}
TIMES = ("start", "end", "duration")
_TIME_UNITS = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1000),
}
_AUDIO_FOLDERS = ("clips", "wavs", "wav", "audio", "audios")
_OMITTED_SUFFIXES = ("", *AUDIO_SUFFIXES, *map(str.upper, AUDIO_SUFFIXES))


class Fields:
    """Which column, or which key, holds each field of an entry."""

    def __init__(self, names: Iterable[str], chosen: Columns) -> None:
        self.positions: dict[str, int] = {}
        self._per_second: dict[str, int] = {}
        names = list(names)
        plain = [_plain(name) for name in names]
        self.absent = [name for _, name in chosen if name and _plain(name) not in plain]
        """The names that the config gives and the row lacks."""
        for field, name in chosen:
            units = _TIME_UNITS if field in TIMES and not name else {"": 1}
            for stem in [_plain(name)] if name else _NAMES[field].split():
                for unit, per_second in units.items():
                    if stem + unit in plain and field not in self.positions:
                        self.positions[field] = plain.index(stem + unit)
                        self._per_second[field] = per_second
        self.further = {n: name for n, name in enumerate(names) if n not in self.positions.values()}
        """The name of each other column, by its position."""

    def metadata(self, cells: Sequence[Any]) -> Metadata:
        return metadata_of((name, cells[n]) for n, name in self.further.items() if n < len(cells))

    def time_s(self, row: Mapping[str, Any], field: str) -> float | None:
        value = row.get(field)
        return None if value in (None, "") else seconds(value, field) / self._per_second[field]


def audio_finder(manifest: Path) -> Finder:
    return Finder(manifest.parent, _AUDIO_FOLDERS)


def row_entry(
    where: str, row: Mapping[str, Any], fields: Fields, finder: Finder
) -> Entry | Rejection:
    """Make an entry of a row that is keyed by field. Its id is its audio's name, unless given."""
    id, written = _text(row.get("id")), _text(row.get("audio") if "audio" in row else row.get("id"))
    has_suffix = written.lower().endswith(AUDIO_SUFFIXES)
    name = written.rpartition(".")[0] if has_suffix else written
    stem = name.replace("\\", "/").rpartition("/")[2]
    try:
        if not written:
            raise RecordError("missing_audio", "the row names no audio file")
        if isinstance(row.get("text"), list | dict):
            raise RecordError("malformed_line", "the transcript is not a string")
        offset_s = fields.time_s(row, "start") or 0.0
        end_s = fields.time_s(row, "end")
        duration_s = fields.time_s(row, "duration") if end_s is None else round(end_s - offset_s, 9)
    except RecordError as error:
        return error.rejection(id or stem, where)
    audio = finder.find(written, ("",) if has_suffix else _OMITTED_SUFFIXES)
    speaker, text = _text(row.get("speaker")), _text(row.get("text"))
    entry = Entry(id, where, speaker, text, audio, offset_s, duration_s)
    entry.listed_split = _text(row.get("split"))
    if not id:
        start = f"-{offset_s * 1000:08.0f}" if offset_s else ""
        entry.id, entry.long_id = stem + start, name + start
    return entry


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()
