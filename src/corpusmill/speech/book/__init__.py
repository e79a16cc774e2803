"""Finding the passage of a book that each recording reads."""
