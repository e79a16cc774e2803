"""How long recordings are cut."""

from typing import Self

from pydantic import Field, model_validator

from corpusmill.config.base import Section


class SegmentSettings(Section):
    min_s: float | None = Field(None, gt=0)
    """Make no segment of a long recording shorter than this, where its speech allows."""
    max_s: float = Field(30, ge=1)
    """Cut an utterance that is longer than this into segments that are not."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_s and self.min_s >= self.max_s:
            raise ValueError(f"`min_s` ({self.min_s:g}) must be less than `max_s` ({self.max_s:g})")
        return self
