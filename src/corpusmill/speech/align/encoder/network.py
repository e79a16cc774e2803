"""Layers of a Whisper or wav2vec2-family encoder.

The aligner takes the middle one, since the upper layers say more about words but not about sounds.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch.nn.functional import gelu, layer_norm

from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import Samples
from corpusmill.formats.encoder_features import DTYPE, EncoderInfo
from corpusmill.speech.align.networks import (
    copy_per_thread,
    in_halves_if_needed,
    refuse_missing_weights,
)


class SpeechEncoder:
    """`name` is a folder, or a name on the hub that is loaded at the commit `revision`."""

    def __init__(
        self, name: str, revision: str, device: torch.device, depths: Sequence[float] = (0.5,)
    ) -> None:
        """A row has the layer at each of `depths`, which rise to at most 1, side by side."""
        self.device = device
        self._extractor, network, self._layers = _load(
            name, None if Path(name).is_absolute() else revision, depths
        )
        self._own_network = copy_per_thread(network.to(device).eval())
        self._is_whisper = network.config.model_type == "whisper"
        self.sample_rate: int = self._extractor.sampling_rate
        self.shift, first = _timing(network.config, self._extractor)
        """Samples from one row to the next."""
        times_s = self.shift / self.sample_rate, first / self.sample_rate
        self.info = EncoderInfo(name, revision, network.config.hidden_size * len(depths), *times_s)

    def encode(self, batch: list[Samples]) -> list[NDArray[np.float16]]:
        """Standardised rows for each item. The items have one length, of at most 30 s."""
        return in_halves_if_needed(self._encode, batch)

    @torch.inference_mode()
    def _encode(self, batch: Sequence[Samples]) -> list[NDArray[np.float16]]:
        options = {"sampling_rate": self.sample_rate, "padding": False, "return_tensors": "pt"}
        key = self._extractor.model_input_names[0]
        inputs = torch.cat([self._extractor(samples, **options)[key] for samples in batch])
        inputs = inputs.float().to(self.device)
        states = self._whisper(inputs) if self._is_whisper else self._wav2vec2(inputs)
        rows = torch.cat([layer_norm(states[n], states[n].shape[-1:]) for n in self._layers], -1)
        return list(rows.cpu().numpy().astype(DTYPE))

    def _wav2vec2(self, samples: torch.Tensor) -> list[torch.Tensor]:
        output = self._own_network()(samples, output_hidden_states=True)
        return [*output.hidden_states[:-1], output[0]]

    def _whisper(self, spectra: torch.Tensor) -> list[torch.Tensor]:
        """Whisper's own `forward` insists on 30 s, which would mostly be padding."""
        encoder = self._own_network()
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(spectra)))).transpose(1, 2)
        states = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
        for layer in encoder.layers:
            output = layer(states[-1], None)
            states.append(output[0] if isinstance(output, tuple) else output)
        return states


def _timing(config: Any, extractor: Any) -> tuple[int, float]:
    """The samples from one row to the next, and the sample at the middle of the first."""
    if config.model_type == "whisper":
        return 2 * extractor.hop_length, 0.0
    strides = config.conv_stride
    reach = sum((size - 1) * math.prod(strides[:n]) for n, size in enumerate(config.conv_kernel))
    return math.prod(strides), reach / 2


def _load(name: str, revision: str | None, depths: Sequence[float]) -> tuple[Any, Any, list[int]]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **options)
        layers = _cut_short(config, depths)
        network, report = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        refuse_missing_weights(report["missing_keys"])
        extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **options)
    except MemoryError:
        raise
    except Exception as error:  # The loaders raise many unrelated types for a bad file.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot load the encoder {name}: {cause}\nAn encoder must be a Whisper or "
            "wav2vec2-family model: its name on the Hugging Face hub, or its folder."
        ) from error
    return extractor, network.encoder if config.model_type == "whisper" else network, layers


def _cut_short(config: Any, depths: Sequence[float]) -> list[int]:
    """Leave out the layers above those at these depths, and return the numbers of those."""
    if not (config.model_type == "whisper" or hasattr(config, "conv_stride")):
        raise ValueError(f"it is a {config.model_type} model")
    layers = [math.ceil(depth * config.num_hidden_layers) for depth in depths]
    if config.model_type == "whisper":
        config.encoder_layers, config.decoder_layers = layers[-1], 0
    else:
        config.num_hidden_layers, config.add_adapter = layers[-1], False
    return layers
