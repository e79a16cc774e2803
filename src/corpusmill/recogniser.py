"""Public API: a trained recogniser. See docs/recogniser.md."""

from corpusmill.speech.recogniser.model import Recogniser

__all__ = ["Recogniser"]
