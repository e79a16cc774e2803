"""Alignment settings."""

from typing import Literal

from pydantic import Field

from corpusmill.config.base import ConfigPath, Section


class AlignSettings(Section):
    method: Literal["hmm", "ctc", "transducer", "given"] = "hmm"
    """What finds the words. Every method but `hmm` seeds the HMM."""
    model: str | None = None
    """`hmm`: a saved aligner's folder. `ctc`: a Hugging Face model's name or folder.
    `transducer`: the model's folder. `given`: the SentencePiece model."""
    lexicon: ConfigPath | None = None
    """A pronunciation dictionary in CMUdict's, MFA's or Kaldi's layout."""
    rounds: int | None = Field(None, ge=0)
    """How many times to train a frame classifier and realign with it."""
    refine: bool | None = None
    """Whether the HMM moves the seeding method's boundaries. Unset: only for `ctc`."""
    drop_suspect: bool = False
    """Leave utterances whose transcript looks wrong out of the training outputs."""
