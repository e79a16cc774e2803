"""Public API: the PyTorch dataset of spliced frames. See docs/kaldi.md."""

from corpusmill.speech.splice.dataset import Location, Normalization, SplicedFrames, StoredUtterance

__all__ = ["Location", "Normalization", "SplicedFrames", "StoredUtterance"]
