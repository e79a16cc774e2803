"""An icefall stateless transducer as a recogniser, by greedy search with one symbol to a frame."""

from pathlib import Path

import numpy as np
from scipy.special import softmax

from corpusmill.runtime.devices import Device
from corpusmill.speech.align.pretrained.transducer.seeds import features_of, load_transducer
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.recogniser import Passage, passage_of


class TransducerRecogniser:
    window_s, batch = 20.0, 1

    def __init__(
        self, model: Pretrained, device: Device, language: str | None, threads: int
    ) -> None:
        self._transducer, self._pieces = load_transducer(Path(model.name), device)

    def recognise(self, windows: list[Window], language: str | None) -> list[Passage]:
        return [*map(self._greedy, windows)]

    def _greedy(self, window: Window) -> Passage:
        transducer, ids, tokens = self._transducer, list[int](), []
        frames = transducer.encode(features_of(window.samples, transducer))
        prediction = transducer.predictions(ids)
        for number, frame in enumerate(frames):
            probabilities = softmax(transducer.network.join(frame[np.newaxis], prediction).ravel())
            if (id := int(probabilities.argmax())) != self._pieces.blank:
                ids.append(id)
                time_s = window.seconds * number / len(frames)
                tokens.append((self._pieces.symbols[id], float(probabilities[id]), time_s))
                prediction = transducer.predictions(ids[-transducer.network.context_size :])[-1:]
        return passage_of(tokens)
