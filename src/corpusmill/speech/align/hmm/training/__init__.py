"""Training the aligner."""
