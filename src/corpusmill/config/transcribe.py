"""Recognising recordings that have no transcript."""

from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from corpusmill.config.align import located_model
from corpusmill.config.base import Section


class TranscribeSettings(Section):
    model: str | None = Field(None, min_length=1)
    """What [recognises](transcribing.md) a recording that has no transcript: a Whisper or CTC
    model's folder or its name on the Hugging Face hub, or an icefall transducer's folder."""
    second_model: str | None = Field(None, min_length=1)
    """Another such model. Words on which the two disagree get a low confidence."""
    check: bool = False
    """Also recognise the recordings that have a transcript, and measure its `agreement`."""

    @field_validator("model", "second_model")
    @classmethod
    def _locate(cls, model: str | None, info: ValidationInfo) -> str | None:
        return model and located_model(model, info, may_be_hub_name=True)

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if (self.second_model or self.check) and not self.model:
            raise ValueError("`second_model` and `check` need `model`")
        return self
