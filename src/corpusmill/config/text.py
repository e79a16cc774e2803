"""The `text` section."""

from pydantic import Field

from corpusmill.config.analyzer import AnalyzerSettings
from corpusmill.config.base import ConfigPath, Section
from corpusmill.config.corpora import TextCorpus
from corpusmill.config.probe import ProbeSettings


class VocabSettings(Section):
    dir: ConfigPath | None = None
    """A folder of existing vocabularies."""


class MlmSettings(Section):
    max_seq_len: int = Field(512, ge=2)
    """Positions in an item."""


class TextSettings(Section):
    corpora: dict[str, TextCorpus] = Field(default_factory=dict)
    """The text corpora, by name."""
    shard_mb: float = Field(32, gt=0)
    """About this many megabytes of text to a shard."""
    analyzer: AnalyzerSettings = AnalyzerSettings()
    vocab: VocabSettings = VocabSettings()
    mlm: MlmSettings = MlmSettings()
    probe: ProbeSettings = ProbeSettings()
