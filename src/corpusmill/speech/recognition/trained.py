"""A recogniser that corpusmill has trained, as the stage runs any model."""

from corpusmill.runtime.devices import Device
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recogniser.model import Recogniser
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.recogniser import Passage


class TrainedRecogniser:
    window_s, batch = 20.0, 1

    def __init__(
        self, model: Pretrained, device: Device, language: str | None, threads: int
    ) -> None:
        self._model = Recogniser.load(model.name, device)

    def recognise(self, windows: list[Window], language: str | None) -> list[Passage]:
        return [self._model.passage(self._model.hear(window.samples)) for window in windows]
