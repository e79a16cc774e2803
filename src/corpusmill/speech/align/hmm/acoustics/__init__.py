"""The acoustic model, and its pdfs."""
