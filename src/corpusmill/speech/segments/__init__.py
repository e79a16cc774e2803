"""Timing words in their audio files, and cutting long recordings into segments."""
