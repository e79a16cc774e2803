"""Analyzers, which turn each word into a tag, stems and affixes. See docs/morphology.md."""

from corpusmill.morphology.analyzer import Analyzer
from corpusmill.morphology.loading import load_analyzer
from corpusmill.records import Analysis

__all__ = ["Analysis", "Analyzer", "load_analyzer"]
