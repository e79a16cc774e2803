"""Sizes far beyond real use. A record that exceeds one is rejected before any work is spent."""

MAX_LINE_CHARACTERS = 10_000_000
"""Of a manifest's or a text corpus's line, or of a transcript's file."""
MAX_DOCUMENT_MB = 100
"""Of an ELAN file, a TextGrid or subtitles."""
MAX_SENTENCE_CHARACTERS = 100_000
MAX_UTTERANCE_WORDS = 200_000
MAX_UTTERANCE_HOURS = 10
MAX_BOOK_WORDS = 2_000_000
"""A Bible has about 800,000."""
