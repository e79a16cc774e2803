"""A transducer as icefall's TorchScript export, from `transducer_stateless` or `zipformer`."""

import copy
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from corpusmill.speech.align.pretrained.transducer.words import DEFAULT_MEL_BINS, Floats


class ScriptTransducer:
    mel_bins = DEFAULT_MEL_BINS

    def __init__(self, file: Path, device: torch.device) -> None:
        with warnings.catch_warnings(action="ignore"):  # That TorchScript is deprecated.
            self._loaded = torch.jit.load(file, map_location=device).eval()
        self._per_thread = threading.local()
        self._device = device
        self.context_size = int(self._model.decoder.context_size)
        self._decoder_takes = _parameters(self._model.decoder)
        self._joiner_takes = _parameters(self._model.joiner)

    @property
    def _model(self) -> Any:
        """This thread's copy, sharing the weights: a zipformer caches positions in its modules."""
        if not hasattr(self._per_thread, "model"):
            with torch.no_grad():
                own = self._per_thread.model = copy.deepcopy(self._loaded)
            for weight, shared in zip(own.parameters(), self._loaded.parameters(), strict=True):
                weight.data = shared.data
        return self._per_thread.model

    def encode(self, features: Floats) -> Floats:
        frames, lengths = self._run(self._model.encoder, features[None], np.array([len(features)]))
        return frames[0, : int(lengths[0])].cpu().numpy()

    def predict(self, contexts: NDArray[np.int64]) -> Floats:
        options = {"need_pad": False} if "need_pad" in self._decoder_takes else {}
        return self._run(self._model.decoder, contexts, **options)[:, -1].cpu().numpy()

    def join(self, frames: Floats, predictions: Floats) -> Floats:
        grid, joiner = (len(frames), len(predictions), -1), self._model.joiner
        if "project_input" in self._joiner_takes:  # This kind pairs its inputs cell by cell.
            left, right = self._tensor(frames)[:, None], self._tensor(predictions)[None]
            pairs = left.expand(1, *grid), right.expand(1, *grid)
            logits = self._run(joiner, *pairs, project_input=True)
        else:
            inputs = [frames[None], predictions[None], np.array(grid[:1]), np.array(grid[1:2])]
            logits = self._run(joiner, *inputs[: len(self._joiner_takes)])
        return logits.reshape(grid).cpu().numpy()

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self._device)

    def _run(self, module: Any, *inputs: Any, **options: bool) -> Any:
        # The optimiser rewrites a module after some calls, so results would depend on their order.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            return module(*map(self._tensor, inputs), **options)


def _parameters(module: Any) -> list[str]:
    return [argument.name for argument in module.forward.schema.arguments[1:]]
