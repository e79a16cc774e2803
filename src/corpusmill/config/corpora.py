"""Where the corpora are and how to read them."""

import codecs
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _codec_name(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(
            f"{name!r} is not a text encoding. Common ones are utf-8, utf-16 and cp1252"
        ) from None
    return codecs.lookup(name).name


SPEECH_FORMATS = {
    "kaldi": "corpusmill.corpora.readers.kaldi",
    "librispeech": "corpusmill.corpora.readers.librispeech",
    "folder": "corpusmill.corpora.readers.folder",
    "lhotse": "corpusmill.corpora.readers.lhotse",
    "commonvoice": "corpusmill.corpora.readers.commonvoice",
    "table": "corpusmill.corpora.readers.table",
    "nemo": "corpusmill.corpora.readers.nemo",
    "parquet": "corpusmill.corpora.readers.parquet",
    "audio": "corpusmill.corpora.readers.audio",
}
"""The module of each format's `READER`. Where two recognise a corpus, the earlier wins."""

if TYPE_CHECKING:
    SpeechFormat = str
else:
    SpeechFormat = Literal[*SPEECH_FORMATS]
TextFormat = Literal["raw", "conllu", "parsed", "transcripts"]
Encoding = Annotated[str, AfterValidator(_codec_name)]


class Columns(Section):
    id: str | None = None
    """The utterance's id."""
    audio: str | None = None
    """The audio file."""
    text: str | None = None
    """The transcript."""
    speaker: str | None = None
    """The speaker."""
    start: str | None = None
    """Where the utterance starts in the audio file, in seconds."""
    end: str | None = None
    """Where it ends."""
    duration: str | None = None
    """How long it lasts, if there is no end."""
    split: str | None = None
    """Its split: `train`, `dev` or `test`."""


class SpeechCorpus(Section):
    path: ConfigPath
    """The corpus's folder or manifest."""
    format: Annotated[SpeechFormat, BeforeValidator(_lowered)] = "folder"
    """Its layout."""
    encoding: Encoding = "utf-8"
    """Of its transcripts and manifests, by Python's name for it: `cp1252`, `utf-16`, `gbk`."""
    channel: int | Literal["mix"] = "mix"
    """Which channel to take from a file that has several, counted from 0, or `mix` for their
    mean. A channel that a manifest names comes first."""
    allow_commands: bool = False
    """Run the shell commands in a wav.scp or a Lhotse manifest. Allow it only if you trust them."""
    columns: Columns = Columns()
    """The names of a `table`'s, `parquet`'s or `nemo`'s columns, if they are unusual."""
    split: Literal["train", "dev", "test"] | None = None
    """The split that all of it belongs to. Unset: its records' own, or the one that it is named
    after, or else `speech.split` divides it."""
    language: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$")
    """Its BCP 47 code, such as `en` or `pt-BR`. Each language gets an aligner of its own.
    Unset: Whisper tells that of each recording."""
    book: ConfigPath | None = None
    """One [text](books.md) from which all its untranscribed recordings are read."""
    tiers: tuple[str, ...] | None = Field(None, min_length=1)
    """The ELAN or Praat tiers to align. Unset: those that look like transcriptions."""
    keep_times: bool = False
    """Keep the word times that its ELAN or Praat files already have, as corrections."""
    write: tuple[Literal["elan", "subtitles"], ...] = ()
    """Write these for every recording, and not only for those whose transcript came as one."""

    window_s: float | None = Field(None, ge=1)
    """For `audio`, which has no transcripts: the longest cut. Unset: `speech.segments.max_s`."""

    @property
    def has_transcripts(self) -> bool:
        return self.format != "audio"

    @model_validator(mode="after")
    def _keys_fit_format(self) -> Self:
        if self.window_s and self.has_transcripts:
            raise ValueError("`window_s` is for `format: audio`. See speech.segments instead")
        if self.book and not self.has_transcripts:
            raise ValueError("`format: audio` has no words, so it takes no `book`")
        if self.split and not self.has_transcripts:
            raise ValueError("`format: audio` gives cuts of its own, so it takes no `split`")
        return self

    @field_validator("channel", mode="before")
    @classmethod
    def _mix_or_index(cls, value: Any) -> Any:
        if _lowered(value) != "mix" and not str(value).isdecimal():
            raise ValueError(f"expected `mix`, or a number from 0 (the left), not {value!r}")
        return _lowered(value)


class TextCorpus(Section):
    path: ConfigPath | None = None
    """A file, or a folder of files. For `transcripts`, a speech corpus's name or path, or unset
    for every speech corpus in the config."""
    format: Annotated[TextFormat, BeforeValidator(_lowered)] = "raw"
    """What the files hold."""
    encoding: Encoding = "utf-8"
    """Of the files, by Python's name for it: `cp1252`, `utf-16`, `gbk`."""
    split_sentences: bool = True
    """Split a `raw` line or a transcript that holds several sentences."""

    @model_validator(mode="after")
    def _has_path(self) -> Self:
        if self.path is None and self.format != "transcripts":
            raise ValueError("the key `path` is required")
        return self
