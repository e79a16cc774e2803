"""Where the corpora are and how to read them."""

from typing import Literal

from corpusmill.config.base import ConfigPath, Section

SpeechFormat = Literal["folder", "librispeech", "lhotse", "kaldi", "commonvoice", "nemo", "table"]
TextFormat = Literal["raw", "conllu", "parsed", "transcripts"]


class SpeechCorpus(Section):
    path: ConfigPath
    """The corpus's folder or manifest."""
    format: SpeechFormat = "folder"
    """Its layout."""


class TextCorpus(Section):
    path: ConfigPath
    """A file, or a folder of files."""
    format: TextFormat = "raw"
    """What the files hold."""
