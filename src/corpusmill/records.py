"""What a corpus is made of, whatever its format.

The records that every plan makes for every utterance are not frozen, which would make them four
times as slow to create. Nothing changes them once they have their split.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

Split = Literal["train", "dev", "test"]
Heard = tuple[tuple[float, float, int | None], ...]
"""Where a recogniser heard words in a clip, in seconds, and if it can tell, the number of letters
of the transcript that had been said by the end of each stretch."""
Origin = Literal["given", "recognised", "retyped"]
Voices = tuple[tuple[int, str], ...]
"""For an utterance with several speakers: the number of each turn's first word, and who speaks."""
Cues = tuple[int, ...]
"""For subtitles that may be in two languages: the number of each cue's first word."""
Role = Literal["note", "label", "translation"]
"""Why something that is written is not speech."""
Spelled = tuple[tuple[str, str], ...]
"""Numbers as they are written, each with the words in which it is spoken."""
Metadata = dict[str, str | bool | int | float]
"""A record's further columns, such as its speaker's age. Empty ones are left out."""
UNIDENTIFIED = "unidentified"
"""The speaker between the annotations of a recording that has several."""
GAP = "unannotated"
"""The fault of a stretch between the annotations of an ELAN file or a TextGrid."""
NO_TRANSCRIPT = ("missing_transcript", "empty_transcript", GAP)
SPLITS: tuple[Split, ...] = ("train", "dev", "test")


@dataclass(slots=True)
class Clip:
    """An utterance's audio: all that its features depend on."""

    id: str
    path: str
    """Absolute; or, with `is_command`, a shell command that prints the audio."""
    digest: str
    """Of the file's content; or of the command, with each file that it names as its content."""
    expected_s: float
    """The length by the header, for planning. The decoded length is the true one."""
    offset_s: float = 0.0
    duration_s: float | None = None
    """None: to the end of the file."""
    channel: int | None = None
    """From 0. None: the mean of all channels."""
    is_command: bool = False
    speed: float = 1.0
    """The audio is played this much faster, and all of the clip's times are of the result."""
    cell: tuple[str, int] | None = None
    """If `path` is a Parquet file, the column and row that hold the audio. `digest` is theirs."""
    as_listed: tuple[float, float | None] | None = None
    """The corpus's own offset and duration, if a correction has widened the clip."""


@dataclass(frozen=True, slots=True)
class Correction:
    """The times that a person gave one word, in seconds from the clip's start."""

    word: int
    """Its number among the transcript's `normalize.written_words`."""
    start_s: float
    end_s: float
    phones: tuple[tuple[str, float, float], ...] = ()
    """Each phone's label, start and end, if the person changed any. They then replace ours."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """A person has heard part of a transcript, and kept or dropped it."""

    keep: bool
    start: int
    end: int
    """These count the transcript's characters without its spaces."""


Verdicts = dict[str, list[Verdict]]
"""By utterance."""


class Alternative(NamedTuple):
    """One reading of a written span: as it stands, in other words, or not at all."""

    text: str | None = None
    role: Role | None = None
    cost: float = 0.0
    """In nats: how much better it must fit the audio than a reading that costs nothing."""
    spelled: Spelled = ()


class Choice(NamedTuple):
    """Characters `start` up to `end` of a transcript's written words, joined by single spaces."""

    start: int
    end: int
    readings: tuple[Alternative, ...]
    """The audio decides among them."""

    @property
    def places(self) -> range:
        return range(self.start, self.end)

    @property
    def taken(self) -> Alternative:
        return self.readings[0]

    def taking(self, reading: Alternative) -> "Choice":
        return self._replace(readings=(reading, *(r for r in self.readings if r != reading)))


@dataclass(slots=True)
class Transcript:
    """An utterance's text: all that alignment needs beside its features."""

    id: str
    speaker: str
    text: str
    """Empty if it was dropped or has none. Its audio still counts towards its speaker's norm."""
    corrections: tuple[Correction, ...] = ()
    """In the order of their words and of time, not overlapping, and inside the clip."""
    voices: Voices = ()
    audio: str = ""
    """The `audio_mark` of its clip, by which decisions and frozen/ know it whatever its id."""
    dropped: tuple[Verdict, ...] = ()
    """The parts that a person dropped. They are not looked for in the audio."""
    heard: Heard = ()
    """If it was recognised, no word lies outside these."""
    choices: tuple[Choice, ...] = ()
    """What `speech.normalize` replaces or spells out."""
    cues: Cues = ()

    def are_dropped(self, words: Iterable[str]) -> Iterator[bool]:
        """For each of its words, or their parts, in order."""
        for end in accumulate(map(len, words)):
            yield any(part.start < end <= part.end for part in self.dropped)


@dataclass(frozen=True, slots=True)
class GivenAlignment:
    """The `token_alignment` of the Lhotse cut that an utterance came from."""

    array: dict[str, Any]
    """The TemporalArray as the manifest has it, with `storage_path` made absolute."""
    offset_s: float
    """Where the utterance starts in the array."""

    @property
    def file(self) -> Path:
        """One archive for many cuts, or a file of the cut's own in a folder."""
        array = self.array.get("array", {})
        path = Path(array.get("storage_path") or "")
        return path / str(array.get("storage_key")) if path.is_dir() else path


class Document(NamedTuple):
    """An ELAN file, a TextGrid or subtitles, which comes back with timings added."""

    path: str
    digest: str
    encoding: str = "utf-8"

    @property
    def suffix(self) -> str:
        return self.path[self.path.rfind(".") :].lower()


@dataclass(slots=True)
class Utterance:
    """A record of a speech corpus whose audio is usable, as the corpus gives it."""

    id: str
    """Unique in its corpus, and safe as a Kaldi key and as a file name."""
    source_id: str
    """The id that the corpus gave it."""
    source: str
    """Where it is listed: `file` or `file:line`."""
    speaker: str
    text: str
    """With its line breaks. Stages do not read this, but the shard's `Transcript`."""
    clip: Clip
    token_alignment: GivenAlignment | None = None
    split: Split = "train"
    voices: Voices = ()
    names: tuple[str, str] = ("", "")
    """Its id and its long id in the corpus. It goes by the second if it has a namesake."""
    is_shared: bool = False
    """Another corpus of the config has the same id."""
    fault: tuple[str, str] | None = None
    """The reason and the detail with which it is rejected, unless it is given another text."""
    document: Document | None = None
    cues: Cues = ()
    metadata: Metadata = field(default_factory=dict)
    paragraphs: tuple[int, ...] = ()
    """Where each but the first starts in `text`, counted in characters without spaces."""

    @property
    def lacks_text(self) -> bool:
        """Nobody has transcribed it, so a recogniser or a book may give it its text."""
        return self.fault is not None and self.fault[0] in NO_TRANSCRIPT

    @property
    def is_gap(self) -> bool:
        """It is no record of the user's, so it is not missed if it has no speech."""
        return self.fault is not None and self.fault[0] == GAP


@dataclass(frozen=True, slots=True)
class Rejection:
    """A record that was left out: a row of rejected.tsv."""

    id: str
    source: str
    """Empty when a shard's job rejects an utterance; the export fills it in."""
    reason: str
    """A short fixed phrase to count by, such as `missing_audio`."""
    detail: str


@dataclass(frozen=True, slots=True)
class TextSpan:
    """Whole lines of one text file: bytes `start` to `end`, counted after decompression."""

    path: str
    start: int
    end: int
    first_line: int
    digest: str
    ends_file: bool
    is_json: bool = False
    """Each line is a JSON object, with a document in its `text`."""


@dataclass(frozen=True, slots=True)
class TextShard:
    """A run of a text corpus, with all that is needed to read it."""

    name: str
    format: str
    spans: tuple[TextSpan, ...] = ()
    lines: tuple[str, ...] = ()
    """The text itself, for `transcripts`, which has no files of its own."""
    speech: tuple[tuple[str, str], ...] = ()
    """Or the corpus and name of the speech shards from whose transcripts a job gathers it."""
    expected_bytes: int = 0
    """Of those transcripts, for planning."""
    encoding: str = "utf-8"
    split_sentences: bool = True
    rejections: tuple[Rejection, ...] = ()
    """What the scan left out, such as whole files. A corpus's first shard carries them."""

    @property
    def size_bytes(self) -> int:
        in_files = sum(span.end - span.start for span in self.spans)
        return in_files + sum(map(len, self.lines)) + self.expected_bytes


@dataclass(frozen=True, slots=True)
class Analysis:
    """One word, as an analyzer sees it. Names follow KinyaBERT's vocabularies."""

    tag: str
    stems: tuple[str, ...]
    """`GROUP:text`. Several when the word is cut into subwords; each takes one position."""
    affixes: tuple[str, ...] = ()
    """`GROUP:slot:text`, from left to right."""
    probability: float = 1.0
