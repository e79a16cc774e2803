"""Settings of Kaldi examples and spliced frames."""

from typing import Self

from pydantic import Field, model_validator

from corpusmill.config.base import Section

DEFAULT_CONTEXT = 5


class EgsSettings(Section):
    left_context: int = Field(DEFAULT_CONTEXT, ge=0)
    """Frames stored before an example's first labelled frame."""
    right_context: int = Field(DEFAULT_CONTEXT, ge=0)
    """Frames stored after its last."""
    frames_per_eg: int = Field(8, ge=1)
    """Labelled frames in an example. Kaldi's `nnet-train-simple` needs 1, which takes about six
    times the space."""
    shuffle: bool = False
    """Shuffle each corpus's examples, by `seed`, into archives of their own for `egs.scp`."""
    archive_mb: float = Field(256, gt=0)
    """About the size of a shuffled archive. Shuffling holds one in memory at a time."""
    valid_speakers: int = Field(0, ge=0)
    """Speakers of each corpus, chosen by `seed`, whose examples go to `valid_egs.scp` instead of
    `egs.scp`."""


class SpliceSettings(Section):
    left_context: int | None = Field(None, ge=0)
    """Frames joined before each frame. Unset: 5."""
    right_context: int | None = Field(None, ge=0)
    """Frames joined after it. Unset: 5."""
    model_dim: int | None = Field(None, ge=1)
    """The spliced width, in place of the two contexts: an odd multiple of `num_mel_bins`."""

    @model_validator(mode="after")
    def _one_way_to_say_it(self) -> Self:
        if self.model_dim and (self.left_context, self.right_context) != (None, None):
            raise ValueError("give either model_dim or the two contexts, not both")
        return self
