"""Recognising recordings that have no transcript, and training a recogniser."""

from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from corpusmill.config.base import Section
from corpusmill.config.speech.align import located_model

OWN = "own"


class TranscribeSettings(Section):
    model: str | None = Field(None, min_length=1)
    """What [recognises](transcribing.md) a recording that has no transcript: a Whisper or CTC
    model's folder or its name on the Hugging Face hub, an icefall transducer's folder, a saved
    recogniser, or `own` for the one that this build [trains](recogniser.md)."""
    second_model: str | None = Field(None, min_length=1)
    """Another such model. Words on which the two disagree get a low confidence."""
    check: bool = False
    """Also recognise the recordings that have a transcript, and measure its `agreement`."""

    @property
    def is_own(self) -> bool:
        return OWN in (self.model, self.second_model)

    @field_validator("model", "second_model")
    @classmethod
    def _locate(cls, model: str | None, info: ValidationInfo) -> str | None:
        return (
            model if model in (None, OWN) else located_model(str(model), info, may_be_hub_name=True)
        )

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if (self.second_model or self.check) and not self.model:
            raise ValueError("`second_model` and `check` need `model`")
        if self.check and self.is_own:
            raise ValueError("`own` cannot `check` the transcripts that it has learned from")
        return self


class RecogniserSettings(Section):
    encoder: str | None = Field(None, min_length=1)
    """A Whisper or wav2vec2-family model to [train on top of](recogniser.md#an-encoder): its
    folder, or its name on the Hugging Face hub, with `@revision` if you wish."""

    @field_validator("encoder")
    @classmethod
    def _locate(cls, encoder: str | None, info: ValidationInfo) -> str | None:
        return encoder and located_model(encoder, info, may_be_hub_name=True)
