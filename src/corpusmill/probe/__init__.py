"""A small model trained on `text/mlm`, to show that the data can be learned from."""

from corpusmill.probe.fill import Guess, Probe
from corpusmill.probe.model import TwoTierModel

__all__ = ["Guess", "Probe", "TwoTierModel"]
