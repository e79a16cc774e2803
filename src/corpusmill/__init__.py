"""make for speech and text training data."""

__version__ = "0.1.0"
