"""A Hugging Face CTC model as a recogniser, by its best path."""

from itertools import groupby

import numpy as np
import soxr

from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.pretrained.ctc.model import CtcModel
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recognition.activity import SAMPLE_RATE, Window
from corpusmill.speech.recognition.recogniser import Passage, adapter_for, passage_of


class CtcRecogniser:
    window_s, batch = 20.0, 1

    def __init__(
        self, model: Pretrained, device: Device, language: str | None, threads: int
    ) -> None:
        self._model = CtcModel(str(model), resolve_device(device), adapter_for(model, language))

    def recognise(self, windows: list[Window], language: str | None) -> list[Passage]:
        rate = self._model.sample_rate
        audio = (
            soxr.resample(w.samples, SAMPLE_RATE, rate) if rate != SAMPLE_RATE else w.samples
            for w in windows
        )
        return [
            self._best_path(self._model.log_probs([samples])[0], len(samples) / rate)
            for samples in audio
        ]

    def _best_path(self, log_probs: np.ndarray, seconds: float) -> Passage:
        """A token is as sure as its surest frame, since the frames at its edges are shared."""
        layout, symbols, tokens = self._model.layout, self._model.symbols, []
        ids, sure = log_probs.argmax(axis=1).tolist(), np.exp(log_probs.max(axis=1))
        for id, run in groupby(range(len(ids)), ids.__getitem__):
            if id != layout.blank:
                symbol, frames = "▁" if id == layout.delimiter else symbols[id], [*run]
                tokens.append((symbol, float(sure[frames].max()), seconds * frames[-1] / len(ids)))
        return passage_of(tokens)
