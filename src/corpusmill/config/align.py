"""Alignment settings."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section, beside_config

_MODELS = {
    "ctc": "a Hugging Face CTC model's name or folder",
    "transducer": "the transducer's folder",
    "given": "the SentencePiece model of the cuts' `token_alignment`",
}


class AlignSettings(Section):
    method: Literal["hmm", "ctc", "transducer", "given"] = "hmm"
    """What finds the words. Every method but `hmm` seeds the HMM."""
    model: str | None = Field(None, min_length=1)
    """`hmm`: a saved aligner's folder. `ctc`: a Hugging Face model's name or folder.
    `transducer`: the model's folder. `given`: the SentencePiece model."""
    language: str | None = None
    """`ctc`: the adapter of a multilingual model such as MMS, by its code, such as `kin`."""
    lexicon: ConfigPath | None = None
    """A pronunciation dictionary in CMUdict's, MFA's or Kaldi's layout."""
    rounds: int | None = Field(None, ge=0)
    """How many times to train a frame classifier and realign with it. Unset: none or, with a saved
    aligner, as many as it has networks."""
    refine: bool | None = None
    """Whether the HMM moves the seeding method's boundaries. Unset: only for `ctc`."""
    drop_suspect: bool = False
    """Leave utterances whose transcript looks wrong out of the training outputs."""

    @property
    def saved_aligner(self) -> Path | None:
        """The folder of the aligner to reuse, if none is to be trained."""
        return Path(self.model) if self.method == "hmm" and self.model else None

    @property
    def refines(self) -> bool:
        return self.method in ("hmm", "ctc") if self.refine is None else self.refine

    @field_validator("model")
    @classmethod
    def _locate_model(cls, model: str | None, info: ValidationInfo) -> str | None:
        if model is None:
            return None
        path = beside_config(Path(model), info)
        may_be_hub_name = info.data.get("method") == "ctc" and model[0] not in "./~"
        return model if may_be_hub_name and not path.exists() else str(path)

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if self.method in _MODELS and self.model is None:
            raise ValueError(f"method `{self.method}` needs `model`: {_MODELS[self.method]}")
        return self
