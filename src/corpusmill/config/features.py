"""Filterbank settings."""

from pydantic import Field

from corpusmill.config.base import Section


class FeatureSettings(Section):
    sample_rate: int = Field(16000, ge=8000, le=48000, multiple_of=100)
    """Audio is resampled to this rate, in Hz."""
    num_mel_bins: int = Field(40, ge=13, le=128)
    """The number of log mel filterbanks in a frame."""
