"""The `ctc` method: word starts and ends from a Hugging Face CTC model."""

import logging
from pathlib import Path

from corpusmill.runtime.devices import resolve_device
from corpusmill.speech.align.pretrained.method import (
    AUDIO_PER_HOUR,
    Method,
    Request,
    Results,
)
from corpusmill.workflow.planning.costs import Cost

log = logging.getLogger(__name__)


def _model_files(model: str) -> list[Path]:
    return []


def _seed(request: Request) -> Results:
    from corpusmill.speech.align.pretrained.ctc.batches import seed_with_ctc
    from corpusmill.speech.align.pretrained.ctc.model import CtcModel

    model = CtcModel(request.model, resolve_device(request.device), request.language)
    log.info("Running %s on %s.", request.model, model.device)
    return model.symbols, seed_with_ctc(model, request.tasks, request.threads)


METHOD = Method(
    model="a Hugging Face CTC model's name or folder",
    model_files=_model_files,
    seed=_seed,
    runs_network=True,
    may_be_hub_name=True,
    refines=True,  # CTC marks letters with brief spikes, so its boundaries are rough.
    # The plan does not open the model, so these allow for a large one. MMS's billion weights
    # take 4 GB. wav2vec2-base takes 0.15 of the audio's length on two threads, or 1,080 s of
    # one thread for an hour; larger models take more.
    base_cost=Cost(mem_mb=7000),
    cost_per_hour=Cost(seconds=1800),
    cost_per_hour_of_the_longest=AUDIO_PER_HOUR,
)
