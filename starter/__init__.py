"""Trains the aligner's starter network. See `python -m starter --help`."""
