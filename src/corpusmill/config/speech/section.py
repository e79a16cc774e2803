"""The `speech` section."""

from typing import Annotated

from pydantic import Field, field_validator

from corpusmill.config.base import Section
from corpusmill.config.corpora import SpeechCorpus
from corpusmill.config.speech.align import AlignSettings
from corpusmill.config.speech.datasets import (
    ExportSettings,
    FilterSettings,
    NormalizeSettings,
    SplitSettings,
)
from corpusmill.config.speech.egs import EgsSettings, SpliceSettings
from corpusmill.config.speech.features import FeatureSettings
from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.config.speech.transcribe import RecogniserSettings, TranscribeSettings


class SpeechSettings(Section):
    corpora: dict[str, SpeechCorpus] = Field(default_factory=dict)
    """The speech corpora, by name."""
    shard_size: int = Field(1000, ge=1)
    """About this many utterances to a shard. A long recording counts as several."""
    speeds: tuple[Annotated[float, Field(ge=0.5, le=2)], ...] = Field((1.0,), min_length=1)
    """The speeds of `train` in the Lhotse cuts of `datasets`, such as `[0.9, 1.0, 1.1]`."""
    transcribe: TranscribeSettings = TranscribeSettings()
    recogniser: RecogniserSettings = RecogniserSettings()
    split: SplitSettings = SplitSettings()
    filter: FilterSettings = FilterSettings()
    normalize: NormalizeSettings = NormalizeSettings()
    features: FeatureSettings = FeatureSettings()
    align: AlignSettings = AlignSettings()
    segments: SegmentSettings = SegmentSettings()
    egs: EgsSettings = EgsSettings()
    splice: SpliceSettings = SpliceSettings()
    export: ExportSettings = ExportSettings()

    @property
    def selection(self) -> dict[str, object]:
        """All that decides what is trained on: the fields of a `Selection`."""
        filter = self.filter.model_dump(exclude_none=True)
        return {
            "filter": filter,
            "normalize": self.normalize,
            "drop_suspect": self.align.drop_suspect,
        }

    @field_validator("speeds")
    @classmethod
    def _distinct(cls, speeds: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted({round(speed, 4) for speed in speeds}))
