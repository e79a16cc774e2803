"""Filterbank settings."""

from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from corpusmill.config.base import Section

_LHOTSE_MEL_BINS = 80


class FeatureSettings(Section):
    preset: Literal["kaldi", "lhotse"] = "kaldi"
    """Whose filterbanks to match. Models trained with icefall expect `lhotse`."""
    sample_rate: int = Field(16000, ge=8000, le=48000, multiple_of=100)
    """Audio is resampled to this rate, in Hz."""
    num_mel_bins: int = Field(40, ge=13, le=128)
    """The number of log mel filterbanks in a frame. With `lhotse` the default is 80."""

    @model_validator(mode="before")
    @classmethod
    def _bins_of_preset(cls, given: Any) -> Any:
        is_lhotse = isinstance(given, dict) and given.get("preset") == "lhotse"
        return {"num_mel_bins": _LHOTSE_MEL_BINS} | given if is_lhotse else given

    @model_serializer(mode="wrap")
    def _kaldi_goes_unsaid(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that features and aligners from before there were presets are still current."""
        return {key: value for key, value in dump(self).items() if value != "kaldi"}
