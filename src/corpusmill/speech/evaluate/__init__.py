"""Scoring word timings against a reference."""
