"""Public API: the probe. See docs/morphology.md."""

from corpusmill.text.probe.fill import Guess, Probe
from corpusmill.text.probe.model import TwoTierModel

__all__ = ["Guess", "Probe", "TwoTierModel"]
