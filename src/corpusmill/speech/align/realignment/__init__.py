"""In each round a frame classifier learns the last alignment, and the HMM aligns again with it."""
