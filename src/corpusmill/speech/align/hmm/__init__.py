"""The aligner: an HMM with Gaussian mixtures, trained on the corpus that it aligns."""
