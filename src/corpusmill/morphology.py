"""Public API: analyzers. See docs/morphology.md."""

from corpusmill.records import Analysis
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.loading import load_analyzer

__all__ = ["Analysis", "Analyzer", "load_analyzer"]
