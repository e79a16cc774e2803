"""A trained recogniser."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
import safetensors.torch
import soxr
import torch
from numpy.typing import ArrayLike, NDArray

from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.align.pretrained.windows import windows
from corpusmill.speech.recogniser.header import LANGUAGE_MODEL, NETWORK, RecogniserHeader
from corpusmill.speech.recogniser.hearing import (
    ENCODER_STEP,
    FBANK_STEP,
    SAMPLE_RATE,
    Hearing,
    Inputs,
)
from corpusmill.speech.recogniser.language_model import LanguageModel
from corpusmill.speech.recogniser.network import CtcNetwork
from corpusmill.speech.recogniser.search import Search
from corpusmill.speech.recognition.recogniser import Passage, passage_of
from corpusmill.tokenizers.characters import CharTokenizer


@dataclass(frozen=True)
class Recogniser:
    """Load one with `Recogniser.load`. Threads may share it."""

    header: RecogniserHeader
    tokenizer: CharTokenizer
    network: CtcNetwork
    language_model: LanguageModel
    hear: Hearing

    @classmethod
    def load(cls, folder: Path | str, device: Device = "cpu") -> Self:
        """From a build's `speech/recogniser`."""
        header = RecogniserHeader.load(folder := Path(folder))
        network = CtcNetwork(header.shape)
        try:
            network.load_state_dict(safetensors.torch.load_file(folder / NETWORK))
            language_model = LanguageModel(**safetensors.numpy.load_file(folder / LANGUAGE_MODEL))
            encoder = header.encoder or Starter.load(folder)
        except (OSError, RuntimeError, TypeError, safetensors.SafetensorError) as error:
            raise UserError(f"The recogniser in {folder} is damaged: {error}") from error
        network.to(resolve_device(device))
        hear = Hearing(encoder, device)
        return cls(header, CharTokenizer.load(folder), network, language_model, hear)

    def transcribe(self, audio: Path | str | ArrayLike, sample_rate: int = SAMPLE_RATE) -> str:
        """The text of an audio file, or of mono samples from -1 to 1."""
        if isinstance(audio, Path | str):
            try:
                samples = load_clip(
                    Clip("", str(Path(audio).absolute()), "", 0), SAMPLE_RATE
                ).samples
            except RecordError as error:
                raise UserError(f"Cannot read {audio}: {error}") from error
        elif (samples := np.asarray(audio, np.float32)).ndim == 1:
            samples = soxr.resample(samples, sample_rate, SAMPLE_RATE)
        else:
            raise UserError(f"The samples must be mono, and their shape is {samples.shape}.")
        parts = windows(len(samples), round(self._step_s * SAMPLE_RATE), self._step_s)
        steps = (self._log_probs(self.hear(samples[one.inputs]))[one.outputs] for one in parts)
        return " ".join(self._best(steps).words)

    def passage(self, inputs: Inputs) -> Passage:
        return self._best([self._log_probs(inputs)])

    @property
    def _step_s(self) -> float:
        return FRAME_SHIFT_S * (ENCODER_STEP if self.header.encoder else FBANK_STEP)

    @torch.inference_mode()
    def _log_probs(self, inputs: Inputs) -> NDArray[np.float32]:
        device, arrays = self.network.encoded_mean.device, inputs.at(np.arange(len(inputs.fbank)))
        log_probs, _ = self.network(*(torch.from_numpy(one).to(device) for one in arrays))
        return log_probs.cpu().numpy()

    def _best(self, parts: Iterable[NDArray[np.float32]]) -> Passage:
        log_probs, tokenizer = np.vstack([*parts]), self.tokenizer
        space = tokenizer.word_del_token_id
        path = Search().best(log_probs, self.language_model, tokenizer.pad_token_id, space)
        tokens, sure = [], 1.0
        for symbol, (id, step) in zip(tokenizer.decode(id for id, _ in path), path, strict=True):
            # A word is right only if all its letters are.
            sure *= float(np.exp(self.header.caution * log_probs[step, id]))
            tokens.append(("▁" if id == space else symbol, sure, step * self._step_s))
            sure = 1.0 if id == space else sure
        return passage_of(tokens)
