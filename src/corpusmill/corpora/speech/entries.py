"""What a speech format's reader gets, and what it gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.documents.turns import Document
from corpusmill.corpora.files.walk import lost_links, walk
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import GivenAlignment, Rejection, Split, Voices


@dataclass(slots=True)
class Entry:
    """A record as its corpus lists it, before its audio and its text are checked."""

    id: str
    source: str
    speaker: str
    """Empty if the corpus does not say. The audio file's folder then names the speaker."""
    text: str
    audio: str
    """An absolute path, or a command."""
    offset_s: float = 0.0
    duration_s: float | None = None
    channel: int | None = None
    long_id: str = ""
    """For an id taken from a file's name: what tells it from a namesake in another folder."""
    audio_source: str = ""
    """Where its audio is listed, if that is not at `source`."""
    command_dir: Path | None = None
    """If `audio` is a command, the folder of the manifest that has it."""
    listed_s: float | None = None
    """The length of a command's audio, if the corpus lists it."""
    speed: float = 1.0
    token_alignment: GivenAlignment | None = None
    margin_s: float = 0.0
    """Its times are loose, so its clip reaches this much further each way, where there is audio."""
    voices: Voices = ()
    split: Split = "train"
    listed_split: str = ""
    """What its row says, which counts only if the corpus's `columns` names that column."""
    cell: tuple[str, int] | None = None
    """If `audio` is a Parquet file, the column and row that hold the audio."""
    probed: list[Any] | None = None
    """What `learn_audio` found in that cell."""


Listing = Iterator[Entry | Rejection]


@dataclass(frozen=True)
class Source:
    """A corpus to read, and what its reader finds beside the records."""

    corpus: SpeechCorpus
    cache: ScanCache
    output_dir: Path | None = None
    notes: list[str] = field(default_factory=list)
    """Choices that the user should know of."""
    documents: dict[str, Document] = field(default_factory=dict)
    """By audio file, the transcripts that come back with timings added."""

    def walk(self) -> Iterator[tuple[str, list[str]]]:
        return walk(self.corpus.path, self.output_dir, _is_audio)


def lost_folders(folder: str, names: list[str], known: tuple[str, ...]) -> Iterator[Rejection]:
    """For a step of a walk. Its reader accounts for audio, and for files with `known` suffixes."""
    others = (f"{folder}/{n}" for n in names if not n.lower().endswith(AUDIO_SUFFIXES + known))
    return lost_links(others if names else [folder])


def _is_audio(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)


def seconds(value: object, name: str) -> float:
    """A time from a manifest: a number, or `h:mm:ss.s`, with a decimal point or comma."""
    try:
        if isinstance(value, str):
            text = value.replace(",", ".")
            value = _clock_seconds(text) if ":" in text else float(text)
        if isinstance(value, (int, float)) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise RecordError("malformed_line", f"the {name} is {value!r}, and not a time in seconds")


def _clock_seconds(text: str) -> float:
    sign = -1 if text.strip().startswith("-") else 1
    parts = reversed(text.split(":", 2))
    return sign * sum(abs(float(part)) * 60**place for place, part in enumerate(parts))
