"""Which utterances and segments are trained on, and with what text."""
