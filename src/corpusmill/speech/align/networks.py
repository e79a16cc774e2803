"""Running a network of Transformers with all its weights, on threads, and on a small GPU."""

import copy
import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch

from corpusmill.wording import count, first_few

log = logging.getLogger(__name__)

_In = TypeVar("_In")
_Out = TypeVar("_Out")

# Only training uses the first, and only recognition Whisper's decoder.
_UNUSED = ("masked_spec_embed", "decoder.")


def refuse_missing_weights(missing: Iterable[str]) -> None:
    """Transformers fills them with random numbers."""
    if needed := sorted(key for key in missing if not any(part in key for part in _UNUSED)):
        raise ValueError(
            f"it lacks {count(len(needed), 'weight')}: {first_few(needed)}. Download it again"
        )


def copy_per_thread(network: torch.nn.Module) -> Callable[[], Any]:
    """Each thread's copy shares the weights. Conformers cache positions in their modules."""
    local = threading.local()

    def own() -> Any:
        if not hasattr(local, "network"):
            local.network = copy.deepcopy(network, {id(w): w for w in network.parameters()})
        return local.network

    return own


def in_halves_if_needed(
    run: Callable[[Sequence[_In]], list[_Out]], batch: Sequence[_In]
) -> list[_Out]:
    try:
        return run(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise
    # Outside the handler, whose traceback would keep the failed batch on the GPU.
    log.info("The GPU has no room for a batch of %d, so it is halved.", len(batch))
    half = len(batch) // 2
    return in_halves_if_needed(run, batch[:half]) + in_halves_if_needed(run, batch[half:])
