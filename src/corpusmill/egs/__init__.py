"""Public API: see `corpusmill.egs.dataset`."""
