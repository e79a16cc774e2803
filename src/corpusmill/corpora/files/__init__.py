"""Finding and opening a corpus's files."""
