"""Noticing a model whose file lacks weights, which Transformers fills with random numbers."""

import logging
from collections.abc import Iterable

from corpusmill.wording import count, first_few

log = logging.getLogger(__name__)

# Only training uses the first, and only recognition Whisper's decoder.
_UNUSED = ("masked_spec_embed", "decoder.")


def warn_of_missing_weights(model: str, missing: Iterable[str]) -> None:
    if needed := sorted(key for key in missing if not any(part in key for part in _UNUSED)):
        log.warning(
            "The model %s lacks %s, so part of it is random: %s. Download or save it again.",
            *(model, count(len(needed), "weight"), first_few(needed)),
        )
