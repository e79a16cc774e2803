"""Settings of the analysis of raw text into stems and affixes."""

from corpusmill.config.base import Section


class AnalyzerSettings(Section):
    pass
