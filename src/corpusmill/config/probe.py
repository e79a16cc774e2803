"""Settings of the probe."""

from corpusmill.config.base import Section


class ProbeSettings(Section):
    pass
