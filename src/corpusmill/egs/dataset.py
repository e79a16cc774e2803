"""Public API: the PyTorch dataset of Kaldi examples. See docs/kaldi.md."""

from corpusmill.speech.egs.dataset import EgsDataset

__all__ = ["EgsDataset"]
