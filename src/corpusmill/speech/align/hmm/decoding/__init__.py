"""Searching for a transcript's words in the audio."""
