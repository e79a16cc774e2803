"""Settings of Kaldi examples and spliced frames."""

from pydantic import Field

from corpusmill.config.base import Section


class EgsSettings(Section):
    left_context: int = Field(5, ge=0)
    """Frames stored before an example's first labelled frame."""
    right_context: int = Field(5, ge=0)
    """Frames stored after its last."""
    frames_per_eg: int = Field(8, ge=1)
    """Labelled frames in an example."""


class SpliceSettings(Section):
    left_context: int = Field(5, ge=0)
    """Frames joined before each frame."""
    right_context: int = Field(5, ge=0)
    """Frames joined after it."""
    model_dim: int | None = Field(None, ge=1)
    """The spliced width, in place of the two contexts."""
