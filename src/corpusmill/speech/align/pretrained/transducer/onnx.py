"""A transducer as icefall's three ONNX files."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.pretrained.transducer.words import DEFAULT_MEL_BINS, Floats

log = logging.getLogger(__name__)

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_TYPES = {"float": np.float32, "float16": np.float16, "int32": np.int32, "int64": np.int64}
_ERRORS_ONLY = 3


class OnnxTransducer:
    """Exports differ in their types and batch sizes, so each is read from the file."""

    def __init__(self, files: tuple[Path, ...], device: Device) -> None:
        providers = _providers(device)
        self._encoder, self._decoder, self._joiner = (_Session(file, providers) for file in files)
        if self._encoder.provider != providers[0]:
            log.warning("The transducer runs on the CPU, because ONNX Runtime cannot start CUDA.")
        _, frames, bins = self._encoder.inputs[0].shape
        if len(self._encoder.inputs) > 2 or isinstance(frames, int):
            raise UserError(
                f"{files[0]} is a streaming or fixed-length export, and alignment needs one that "
                "takes a whole utterance. Export it with icefall's export-onnx.py."
            )
        self.mel_bins = bins if isinstance(bins, int) else DEFAULT_MEL_BINS
        metadata = self._decoder.metadata
        self.context_size = int(metadata.get("context_size") or self._decoder.inputs[0].shape[1])

    def encode(self, features: Floats) -> Floats:
        inputs = (features[None], np.array([len(features)]))
        frames, *lengths = self._encoder.run(*inputs[: len(self._encoder.inputs)])
        return frames[0, : lengths[0][0]] if lengths else frames[0]

    def predict(self, contexts: NDArray[np.int64]) -> Floats:
        return self._decoder.run(contexts)[0]

    def join(self, frames: Floats, predictions: Floats) -> Floats:
        pairs = frames.repeat(len(predictions), axis=0), np.tile(predictions, (len(frames), 1))
        logits = self._joiner.run(*pairs)[0].astype(np.float32, copy=False)
        return logits.reshape(len(frames), len(predictions), -1)


class _Session:
    def __init__(self, file: Path, providers: list[str]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Threads take whole utterances instead.
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(str(file), options, providers)
        self.provider = self._session.get_providers()[0]
        self.inputs = self._session.get_inputs()
        self.metadata = self._session.get_modelmeta().custom_metadata_map

    def run(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        if self.inputs[0].shape[0] == 1 and len(arrays[0]) > 1:  # Exported for one row at a time.
            rows = (self.run(*(item[None] for item in row)) for row in zip(*arrays, strict=True))
            return [np.concatenate(output) for output in zip(*rows, strict=True)]
        feed = {
            slot.name: array.astype(_TYPES[slot.type.removeprefix("tensor(")[:-1]], copy=False)
            for slot, array in zip(self.inputs, arrays, strict=True)
        }
        return self._session.run(None, feed)


def _providers(device: Device) -> list[str]:
    has_cuda = _CUDA in onnxruntime.get_available_providers()
    if device == "cpu" or (device == "auto" and not has_cuda):
        return [_CPU]
    # PyTorch tries the GPU, and loads the CUDA libraries that ONNX Runtime needs too.
    if resolve_device(device).type == "cpu":
        return [_CPU]
    if not has_cuda:
        log.warning("The transducer runs on the CPU. For the GPU, install onnxruntime-gpu.")
        return [_CPU]
    return [_CUDA, _CPU]
