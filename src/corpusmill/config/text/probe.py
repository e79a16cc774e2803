"""Settings of the probe."""

import re

from pydantic import PositiveInt, field_validator

from corpusmill.config.base import Section

TYPED_MASK = re.compile(r"<MSK>|<MASK>|\[MASK\]", re.IGNORECASE)


class ProbeSettings(Section):
    steps: PositiveInt | None = None
    """Training steps, of about 1,000 positions each. Unset: 1,000, or fewer on a small corpus."""
    subwords: bool = False
    """Whether to compare the model with one of subwords, in `text/probe/comparison.json`. It needs
    raw text and `text.mlm.held_out`."""
    sentence: str | None = None
    """A sentence with `<MSK>` in place of a word. The model's guesses go to
    `text/probe/filled.json`."""

    @field_validator("sentence")
    @classmethod
    def _has_mask(cls, sentence: str | None) -> str | None:
        if sentence is not None and not TYPED_MASK.search(sentence):
            raise ValueError("write <MSK> in place of the word to guess")
        return sentence
