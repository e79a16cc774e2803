"""What a speech format's reader gets, and what it gives."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TypeVar

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.files.walk import lost_links, walk
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Cues, Document, GivenAlignment, Metadata, Rejection, Split, Voices
from corpusmill.workflow.planning.cache import ScanCache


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
    cues: Cues = ()
    split: Split = "train"
    listed_split: str = ""
    """What its row says, which counts only if the corpus's `columns` names that column."""
    cell: tuple[str, int] | None = None
    """If `audio` is a Parquet file, the column and row that hold the audio."""
    probed: list[Any] | None = None
    """What `learn_audio` found in that cell."""
    fault: tuple[str, str] | None = None
    """If it has audio and no transcript, the reason and the detail of its rejection."""
    document: Document | None = None
    metadata: Metadata = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, str]:
        return self.id, self.long_id or self.id


@dataclass(frozen=True)
class Part:
    """Some records, which are read again only if `key`, or a file that `read` declares, changes."""

    key: object
    read: Callable[[], Iterable["Entry | Rejection | Part"]]


Listing = Iterator[Entry | Rejection | Part]
Row = TypeVar("Row")
_ROWS_IN_A_PART = 1000


@dataclass(frozen=True)
class Source:
    """A corpus to read, and what its reader finds beside the records."""

    corpus: SpeechCorpus
    cache: ScanCache
    output_dir: Path | None = None
    recognises: bool = False
    """Whether a model will give text to the records that have none."""
    notes: list[str] = field(default_factory=list)
    """Choices that the user should know of."""

    @property
    def finds_text(self) -> bool:
        """For the records that have none, by a model or in a book."""
        return self.recognises or self.corpus.book is not None

    def subfolder(self, folder: str) -> str:
        return folder[len(str(self.corpus.path)) :].lstrip("/")

    def walk(self) -> Iterator[tuple[str, list[str]]]:
        return walk(self.corpus.path, self.output_dir, _is_audio)


def in_parts(
    rows: Iterable[Row], context: object, read: Callable[[list[Row]], Iterable[Entry | Rejection]]
) -> Iterator[Part]:
    """`read` must depend only on `context`, on the rows that it gets, and on what it declares."""
    rows = iter(rows)
    while some := [*islice(rows, _ROWS_IN_A_PART)]:
        yield Part((context, some), partial(read, some))


def as_parts(listing: Listing) -> Iterator[Part]:
    """With the records that a reader gives one by one put into parts too."""
    for are_parts, run in groupby(listing, lambda item: isinstance(item, Part)):
        items: Iterator[Any] = run
        yield from items if are_parts else in_parts(items, None, list)


def records_of(listing: Iterable[Entry | Rejection | Part]) -> Iterator[Entry | Rejection]:
    for item in listing:
        yield from records_of(item.read()) if isinstance(item, Part) else [item]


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
