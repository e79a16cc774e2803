"""Public API: the probe. See docs/morphology.md."""

from corpusmill.text.probe.fill import Probe
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.probe.processor import Guess

__all__ = ["Guess", "Probe", "TwoTierModel"]
