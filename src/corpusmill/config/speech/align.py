"""Alignment settings."""

from pathlib import Path
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section, beside_config
from corpusmill.config.methods import MethodName, seeding_method


class AlignSettings(Section):
    method: MethodName = "hmm"
    """What finds the words. Every method but `hmm` seeds the HMM."""
    model: str | None = Field(None, min_length=1)
    """For `hmm`, a saved aligner's folder. For another method,
    [its model](pretrained.md)."""
    language: str | None = None
    """`ctc`: the adapter of a multilingual model such as MMS, by its code, such as `kin`."""
    encoder: str | None = Field(None, min_length=1)
    """A Whisper or wav2vec2-family model for the HMM to [listen through](alignment.md#an-encoder):
    its folder, or its name on the Hugging Face hub, with `@revision` if you wish."""
    lexicon: ConfigPath | None = None
    """A pronunciation dictionary in CMUdict's, MFA's or Kaldi's layout."""
    graphemes: ConfigPath | None = None
    """A table of [spellings and their sounds](alignment.md#your-orthography), such as `ng ŋ`."""
    rounds: int | None = Field(None, ge=0)
    """How many times to train a frame classifier and realign with it. Unset: none or, with a saved
    aligner, as many as it has networks."""
    refine: bool | None = None
    """Whether the HMM moves the seeding method's boundaries. Unset: as suits the method."""
    drop_suspect: bool = True
    """Check the transcripts, and train on none that looks wrong. The aligner then runs for
    `tokenizers` and `datasets` too."""

    @property
    def saved_aligner(self) -> Path | None:
        """The folder of the aligner to reuse, if none is to be trained."""
        return Path(self.model) if self.method == "hmm" and self.model else None

    @property
    def refines(self) -> bool:
        if self.refine is not None:
            return self.refine
        method = seeding_method(self.method)
        return method is None or method.refines

    @field_validator("model")
    @classmethod
    def _locate_model(cls, model: str | None, info: ValidationInfo) -> str | None:
        if model is None:
            return None
        method = seeding_method(info.data.get("method", "hmm"))
        return located_model(model, info, bool(method and method.may_be_hub_name))

    @field_validator("encoder")
    @classmethod
    def _locate_encoder(cls, encoder: str | None, info: ValidationInfo) -> str | None:
        return encoder and located_model(encoder, info, may_be_hub_name=True)

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if self.model is None and (method := seeding_method(self.method)):
            raise ValueError(f"method `{self.method}` needs `model`: {method.model}")
        return self


def located_model(model: str, info: ValidationInfo, may_be_hub_name: bool) -> str:
    """An absolute path or, if nothing lies there, a name on the hub."""
    path = beside_config(Path(model), info)
    return model if may_be_hub_name and model[0] not in "./~" and not path.exists() else str(path)
